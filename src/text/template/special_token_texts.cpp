#include "text/template/special_token_texts.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/error.hpp"
#include "formats/json.hpp"

namespace burro {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::pair<const char*, const char*> gguf_keys[] = {
    {"bos_token", "tokenizer.ggml.bos_token_id"},
    {"eos_token", "tokenizer.ggml.eos_token_id"},
    {"unk_token", "tokenizer.ggml.unknown_token_id"},
    {"sep_token", "tokenizer.ggml.seperator_token_id"},  // so spelled in the format
    {"pad_token", "tokenizer.ggml.padding_token_id"},
    {"cls_token", "tokenizer.ggml.cls_token_id"},
    {"mask_token", "tokenizer.ggml.mask_token_id"},
};

// Some converters write -1, signed or not, for a token that the model lacks.
bool names_a_token(int64_t id) {
  return id != -1 && id != std::numeric_limits<uint32_t>::max();
}

SpecialTokenTexts texts_in_header(const Metadata& header) {
  const auto* tokens =
      std::get_if<std::vector<std::string>>(header.lookup("tokenizer.ggml.tokens"));
  SpecialTokenTexts texts;
  for (const auto& [name, key] : gguf_keys) {
    const std::optional<int64_t> id = header.find<int64_t>(key);
    if (tokens == nullptr || !id || !names_a_token(*id)) {
      continue;
    }
    if (*id < 0 || *id >= std::ssize(*tokens)) {
      fail("{}: {} is {}, but there are {} tokens", header.origin(), key, *id, tokens->size());
    }
    texts[name] = (*tokens)[*id];
  }
  return texts;
}

Json read_object_if_present(const std::filesystem::path& path) {
  std::error_code absent;
  Json object = std::filesystem::exists(path, absent) ? read_json(path) : Json::object();
  if (!object.is_object()) {
    fail("{} must hold a JSON object", path.string());
  }
  return object;
}

// What transformers' tokenizer classes assume where their files are silent.
SpecialTokenTexts default_texts(const Json& config, const Metadata& model) {
  const Json stated = config.value("tokenizer_class", Json());
  const std::string family = stated.is_string()
                                 ? stated.get<std::string>()
                                 : model.find<std::string>("model_type").value_or("");
  const std::string end = "<|endoftext|>";
  if (family.starts_with("GPT2Tokenizer") || family == "gpt2") {
    return {{"bos_token", end}, {"eos_token", end}, {"unk_token", end}};
  }
  if (family.starts_with("Qwen2Tokenizer") || family == "qwen2" || family == "qwen3") {
    return {{"eos_token", end}, {"unk_token", end}, {"pad_token", end}};
  }
  if (family.starts_with("LlamaTokenizer")) {
    return {{"bos_token", "<s>"}, {"eos_token", "</s>"}, {"unk_token", "<unk>"}};
  }
  return {};
}

// A token is a string or {"content": string}; null takes a default away.
void set_text(const std::string& name, const Json& token, SpecialTokenTexts& texts) {
  const Json content = token.is_object() ? token.value("content", Json()) : token;
  if (content.is_string()) {
    texts[name] = content.get<std::string>();
  } else if (token.is_null()) {
    texts.erase(name);
  }
}

void add_texts(const Json& file, SpecialTokenTexts& texts) {
  for (const auto& entry : file.items()) {
    if (entry.key().ends_with("_token")) {
      set_text(entry.key(), entry.value(), texts);
    } else if (entry.key().ends_with("_special_tokens") && entry.value().is_object()) {
      for (const auto& extra : entry.value().items()) {
        set_text(extra.key(), extra.value(), texts);
      }
    }
  }
}

}  // namespace

SpecialTokenTexts read_special_token_texts(const Checkpoint& checkpoint) {
  if (checkpoint.format == CheckpointFormat::gguf) {
    return texts_in_header(checkpoint.settings);
  }
  const Json config = read_object_if_present(checkpoint.path / "tokenizer_config.json");
  SpecialTokenTexts texts = default_texts(config, checkpoint.settings);
  add_texts(config, texts);
  // transformers reads the older file only beside a configuration of the older kind.
  if (!config.contains("added_tokens_decoder")) {
    add_texts(read_object_if_present(checkpoint.path / "special_tokens_map.json"), texts);
  }
  return texts;
}

}  // namespace burro
