#pragma once

#include "text/tokenizer/description.hpp"

namespace burro::tokenizer {

class JsonValue;

// Reads all that tokenizer.json puts around its model: the normalizer, the pre_tokenizer, the
// post_processor and the decoder. The description has its vocabulary already.
void read_json_steps(const JsonValue& root, Description& description);

}  // namespace burro::tokenizer
