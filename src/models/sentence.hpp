#pragma once

#include "blocks/scope.hpp"
#include "models/sentence_inputs.hpp"

// From hidden states to one embedding for a text, as a sentence-transformers folder describes it.
namespace burro {

struct SentenceHead {
  ValueId embedding;  // at the text's last token
  SentenceInputs inputs;
  bool pools = false;  // over all tokens, which must then come in one step
  bool fits_gguf = true;
};

// Where the checkpoint is silent, an encoder's tokens are averaged and a decoder's last is taken.
SentenceHead build_sentence_head(const Checkpoint& checkpoint, const Scope& model, ValueId hidden,
                                 bool is_encoder);

}  // namespace burro
