#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "blocks/scope.hpp"

// From hidden states to one embedding for a text, as a sentence-transformers folder describes it.
namespace burro {

// What happens to a text before the model reads it.
struct SentenceInputs {
  std::optional<int64_t> max_tokens;
  bool lowers_case = false;
  bool pools_prompt = true;
  std::map<std::string, std::string> prompts;  // by name; one goes before the text
  std::string default_prompt;                  // a name, or empty
};

struct SentenceHead {
  ValueId embedding;  // at the text's last token
  SentenceInputs inputs;
  bool pools = false;  // over all tokens, which must then come in one step
  bool fits_gguf = true;
};

// Where the checkpoint is silent, an encoder's tokens are averaged and a decoder's last is taken.
SentenceHead build_sentence_head(const Checkpoint& checkpoint, const Scope& model, ValueId hidden,
                                 bool is_encoder);

// Whether it is a sentence-transformers folder.
bool has_sentence_modules(const Checkpoint& checkpoint);

}  // namespace burro
