#pragma once

#include "text/template/chat_template.hpp"

namespace burro {

// The special tokens that transformers passes to a model's template.
SpecialTokenTexts read_special_token_texts(const Checkpoint& checkpoint);

}  // namespace burro
