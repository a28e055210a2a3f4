#include <utility>

#include "base/error.hpp"
#include "text/tokenizer/gguf/fields.hpp"
#include "text/tokenizer/gguf/models.hpp"
#include "text/tokenizer/python_literal.hpp"

// The file spells each token as Python prints its bytes.
namespace burro::tokenizer {
namespace {

void respell_rwkv(const Metadata& metadata, TokenList& tokens) {
  for (size_t token = 0; token < tokens.size(); ++token) {
    std::optional<std::string> bytes = python::unescaped(tokens.spellings[token]);
    if (!bytes) {
      fail("{}: token {} of {} is {}, which has a broken escape", metadata.origin(), token,
           keys::tokens, excerpt(tokens.spellings[token]));
    }
    tokens.spellings[token] = std::move(*bytes);
  }
}

FrameDefaults read_rwkv(const Metadata& metadata, Description& description) {
  refuse_flag(metadata, keys::adds_space);
  refuse_flag(metadata, keys::squeezes_spaces);
  read_nfc_and_case(metadata, false, description);
  description.model = LongestMatchSettings{};
  return {};
}

}  // namespace

const GgufModel rwkv_model{"rwkv", respell_rwkv, read_rwkv};

void write_model(const LongestMatchSettings& /*model*/, const Description& /*description*/,
                 TokenList& tokens, Metadata& metadata) {
  metadata.set(keys::model, std::string(rwkv_model.name));
  for (std::string& spelling : tokens.spellings) {
    spelling = python::escaped(spelling);
  }
}

}  // namespace burro::tokenizer
