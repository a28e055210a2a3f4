#include "models/sentence.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"
#include "blocks/linear.hpp"
#include "blocks/norm.hpp"
#include "formats/json.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

constexpr const char* modules_file = "modules.json";

// Only the first is known to other readers of GGUF.
constexpr Key pooling_key{"pooling_type", {}};
constexpr Key normalizes_key{"sentence.normalize", {}};
constexpr Key max_tokens_key{"sentence.max_length", {}};
constexpr Key lowers_case_key{"sentence.lower_case", {}};
constexpr Key prompt_names_key{"sentence.prompt_names", {}};
constexpr Key prompts_key{"sentence.prompts", {}};
constexpr Key default_prompt_key{"sentence.default_prompt", {}};

struct PoolingMode {
  std::string_view name;
  std::string_view flag;
  int64_t gguf_number;             // 0 if GGUF has none
  std::optional<Pooling> pooling;  // the last token needs no op
};

constexpr std::array<PoolingMode, 4> pooling_modes{{
    {"mean", "pooling_mode_mean_tokens", 1, Pooling::mean},
    {"cls", "pooling_mode_cls_token", 2, Pooling::first},
    {"lasttoken", "pooling_mode_lasttoken", 3, std::nullopt},
    {"max", "pooling_mode_max_tokens", 0, Pooling::maximum},
}};
constexpr int64_t ranking_number = 4;  // the highest, and no way to embed
constexpr const PoolingMode& mean_mode = pooling_modes[0];
constexpr const PoolingMode& last_mode = pooling_modes[2];

Metadata read_if_present(const fs::path& path) {
  return fs::exists(path) ? read_json_metadata(path) : Metadata();
}

// Newer folders name the mode, and older ones have a flag for each.
const PoolingMode& read_pooling_mode(const Metadata& settings) {
  auto chosen =
      settings.find<std::vector<std::string>>("pooling_mode").value_or(std::vector<std::string>());
  for (const auto& [key, value] : settings.entries()) {
    if (key.starts_with("pooling_mode_") && settings.get<bool>(key)) {
      chosen.push_back(key);
    }
  }
  for (const PoolingMode& mode : pooling_modes) {
    if (chosen.size() == 1 && (chosen.front() == mode.name || chosen.front() == mode.flag)) {
      return mode;
    }
  }
  fail("{}: this pooling is not supported; one of mean, cls, lasttoken and max is",
       settings.origin());
}

// They put a text through the chat template, or change how it is cut into tokens.
void refuse_other_inputs(const Metadata& settings) {
  for (const auto& [key, value] : settings.entries()) {
    for (const char* refused : {"modality_config.message", "processing_kwargs", "query_length",
                                "document_length", "query_expansion"}) {
      if (key.starts_with(refused)) {
        fail("{}: {} is not supported", settings.origin(), refused);
      }
    }
  }
}

SentenceInputs read_folder_inputs(const fs::path& folder, const Metadata& library) {
  constexpr std::string_view prompt_prefix = "prompts.";
  const Metadata model = read_if_present(folder / "sentence_bert_config.json");
  refuse_other_inputs(model);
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

class HeadBuilder {
 public:
  HeadBuilder(const Scope& model, ValueId hidden, SentenceInputs inputs)
      : model_(model), head_{hidden, std::move(inputs)} {}

  const SentenceHead& head() const { return head_; }

  void pool(const PoolingMode& mode) {
    head_.pools = mode.pooling.has_value();
    if (mode.pooling) {
      head_.embedding = model_.graph.pool(head_.embedding, *mode.pooling);
    }
    head_.fits_gguf = head_.fits_gguf && mode.gguf_number != 0;
    model_.settings.keep(pooling_key, mode.gguf_number);
    model_.settings.keep(normalizes_key, false);
  }

  void normalize() {
    head_.embedding = NormBlock{NormKind::length, 1e-24F}.plain(model_, head_.embedding);
    model_.settings.keep(normalizes_key, true);
  }

  // After all modules, and without normalising again.
  void truncate(std::optional<int64_t> width) {
    if (width && *width > 0 && *width < model_.graph.width(head_.embedding)) {
      head_.embedding = model_.graph.slice(head_.embedding, 0, *width);
      head_.fits_gguf = false;
    }
  }

  void add_module(const std::string& type, const fs::path& folder) {
    if (type.ends_with(".Pooling")) {
      add_pooling(read_json_metadata(folder / "config.json"));
    } else if (type.ends_with(".Dense")) {
      add_dense(open_checkpoint(folder));
    } else if (type.ends_with(".Normalize")) {
      normalize();
    } else if (!type.ends_with(".Transformer")) {
      fail("{}: the module {} is not supported; Transformer, Pooling, Dense and Normalize are",
           folder.string(), type);
    }
  }

 private:
  void add_pooling(const Metadata& settings) {
    head_.inputs.pools_prompt = settings.find<bool>("include_prompt").value_or(true);
    head_.fits_gguf = head_.fits_gguf && head_.inputs.pools_prompt;
    pool(read_pooling_mode(settings));
  }

  void add_dense(const Checkpoint& checkpoint) {
    Settings settings(checkpoint, "", {});
    Tensors tensors(checkpoint, {});
    const Scope scope{settings, tensors, model_.graph};
    constexpr Key activation_key{"", {"activation_function"}};
    settings.require({"", {"use_residual"}}, false);
    head_.embedding =
        linear(scope, {"", "linear"}, head_.embedding, settings.size({"", {"out_features"}}),
               read_bias(settings, {"", {"bias"}}, /*usually_present=*/true));
    const std::string activation = settings.find<std::string>(activation_key).value_or(".Tanh");
    if (activation.ends_with(".Tanh")) {
      head_.embedding = model_.graph.activate(head_.embedding, Activation::tanh);
    } else if (!activation.ends_with(".Identity")) {
      settings.refuse(activation_key, "is not supported; Tanh and Identity are");
    }
    tensors.require_all_used();
    head_.fits_gguf = false;
  }

  const Scope& model_;
  SentenceHead head_;
};

void add_modules(HeadBuilder& builder, const fs::path& folder) {
  const fs::path path = folder / modules_file;
  const nlohmann::ordered_json modules = read_json(path);
  const auto is_module = [](const auto& module) {
    return module.is_object() && module.contains("type") && module["type"].is_string() &&
           module.contains("path") && module["path"].is_string();
  };
  if (!modules.is_array() || !std::ranges::all_of(modules, is_module)) {
    fail("{} must be a list of modules, each with a type and a path", path.string());
  }
  for (const auto& module : modules) {
    const fs::path inside = fs::path(module["path"].get<std::string>()).lexically_normal();
    if (inside.is_absolute() || (!inside.empty() && *inside.begin() == "..")) {
      fail("{}: the path {} leaves the model's folder", path.string(), inside.string());
    }
    builder.add_module(module["type"].get<std::string>(), folder / inside);
  }
}

}  // namespace

bool has_sentence_modules(const Checkpoint& checkpoint) {
  return checkpoint.format == CheckpointFormat::hugging_face &&
         fs::exists(checkpoint.path / modules_file);
}

SentenceHead build_sentence_head(const Checkpoint& checkpoint, const Scope& model, ValueId hidden,
                                 bool is_encoder) {
  Settings& settings = model.settings;
  const Metadata library =
      settings.is_gguf() ? Metadata()
                         : read_if_present(checkpoint.path / "config_sentence_transformers.json");
  HeadBuilder builder(model, hidden,
                      settings.is_gguf() ? read_gguf_inputs(settings)
                                         : read_folder_inputs(checkpoint.path, library));
  if (builder.head().inputs.max_tokens.value_or(1) < 1) {
    fail("{}: the maximum length of a text must be at least 1", checkpoint.path.string());
  }
  keep_inputs(settings, builder.head().inputs);
  if (has_sentence_modules(checkpoint)) {
    add_modules(builder, checkpoint.path);
    builder.truncate(library.find<int64_t>("truncate_dim"));
    return builder.head();
  }
  const int64_t number = settings.size_or_zero(pooling_key, ranking_number) % ranking_number;
  const PoolingMode& usual = is_encoder ? mean_mode : last_mode;
  if (model.is_headless && number == 0) {
    log::info("The model does not say how to embed a text, so its pooling is \"{}\".", usual.name);
  }
  builder.pool(number == 0 ? usual
                           : *std::ranges::find(pooling_modes, number, &PoolingMode::gguf_number));
  if (settings.find<bool>(normalizes_key).value_or(settings.is_gguf())) {
    builder.normalize();
  }
  return builder.head();
}

}  // namespace burro
