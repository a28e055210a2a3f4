#include "models/sentence_inputs.hpp"

#include "base/error.hpp"
#include "formats/json.hpp"
#include "models/reranker.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

// Other readers of GGUF know none of these.
constexpr Key max_tokens_key{"sentence.max_length", {}};
constexpr Key lowers_case_key{"sentence.lower_case", {}};
constexpr Key prompt_names_key{"sentence.prompt_names", {}};
constexpr Key prompts_key{"sentence.prompts", {}};
constexpr Key default_prompt_key{"sentence.default_prompt", {}};

Metadata read_if_present(const fs::path& path) {
  return fs::exists(path) ? read_json_metadata(path) : Metadata();
}

// They put a text through the chat template, or change how it is cut into tokens.
void refuse_other_inputs(const Metadata& settings, bool has_template) {
  for (const auto& [key, value] : settings.entries()) {
    for (const char* refused : {"modality_config.message", "processing_kwargs", "query_length",
                                "document_length", "query_expansion"}) {
      if (key.starts_with(refused) && !(has_template && key.starts_with("modality_config"))) {
        fail("{}: {} is not supported", settings.origin(), refused);
      }
    }
  }
}

SentenceInputs read_folder_inputs(const fs::path& folder, const Metadata& library,
                                  bool has_template) {
  constexpr std::string_view prompt_prefix = "prompts.";
  const Metadata model = read_if_present(folder / "sentence_bert_config.json");
  refuse_other_inputs(model, has_template);
  SentenceInputs inputs{
      .max_tokens = model.find<int64_t>("max_seq_length"),
      .lowers_case = model.find<bool>("do_lower_case").value_or(false),
      .default_prompt = library.find<std::string>("default_prompt_name").value_or(""),
  };
  if (!inputs.max_tokens) {
    const auto limit =
        read_if_present(folder / "tokenizer_config.json").find<double>("model_max_length");
    inputs.max_tokens = limit && *limit >= 1 && *limit < max_context_length
                            ? std::optional(static_cast<int64_t>(*limit))
                            : std::nullopt;
  }
  for (const auto& [key, value] : library.entries()) {
    if (key.starts_with(prompt_prefix)) {
      inputs.prompts[key.substr(prompt_prefix.size())] = library.get<std::string>(key);
    }
  }
  return inputs;
}

SentenceInputs read_gguf_inputs(const Settings& settings) {
  using Texts = std::vector<std::string>;
  SentenceInputs inputs{
      .max_tokens = settings.find<int64_t>(max_tokens_key),
      .lowers_case = settings.find<bool>(lowers_case_key).value_or(false),
      .default_prompt = settings.find<std::string>(default_prompt_key).value_or(""),
  };
  const Texts names = settings.find<Texts>(prompt_names_key).value_or(Texts());
  const Texts prompts = settings.find<Texts>(prompts_key).value_or(Texts());
  if (names.size() != prompts.size()) {
    settings.refuse(prompts_key, "must have an entry for each name");
  }
  for (size_t index = 0; index < names.size(); ++index) {
    inputs.prompts[names[index]] = prompts[index];
  }
  return inputs;
}

void keep_inputs(Settings& settings, const SentenceInputs& inputs) {
  if (inputs.max_tokens) {
    settings.keep(max_tokens_key, *inputs.max_tokens);
  }
  settings.keep(lowers_case_key, inputs.lowers_case);
  if (inputs.prompts.empty()) {
    return;
  }
  std::vector<std::string> names;
  std::vector<std::string> prompts;
  for (const auto& [name, prompt] : inputs.prompts) {
    names.push_back(name);
    prompts.push_back(prompt);
  }
  settings.keep(prompt_names_key, names);
  settings.keep(prompts_key, prompts);
  settings.keep(default_prompt_key, inputs.default_prompt);
}

}  // namespace

Metadata read_sentence_settings(const Checkpoint& checkpoint) {
  return checkpoint.format == CheckpointFormat::gguf
             ? Metadata()
             : read_if_present(checkpoint.path / "config_sentence_transformers.json");
}

SentenceInputs read_sentence_inputs(const Checkpoint& checkpoint, Settings& settings,
                                    const Metadata& library) {
  SentenceInputs inputs =
      settings.is_gguf()
          ? read_gguf_inputs(settings)
          : read_folder_inputs(checkpoint.path, library, is_yes_or_no_reranker(checkpoint));
  if (inputs.max_tokens.value_or(1) < 1) {
    fail("{}: the maximum length of a text must be at least 1", checkpoint.path.string());
  }
  keep_inputs(settings, inputs);
  return inputs;
}

}  // namespace burro
