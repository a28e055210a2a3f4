#pragma once

#include <filesystem>

#include "formats/checkpoint.hpp"
#include "text/tokenizer/description.hpp"

namespace burro::tokenizer {

Description read_gguf_tokenizer(const Metadata& metadata);

// tokenizer.json or a list of tokens, and what the other files of the folder say about special
// tokens.
Description read_folder_tokenizer(const Checkpoint& checkpoint);

}  // namespace burro::tokenizer
