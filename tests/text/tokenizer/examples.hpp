#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer/tokenizer.hpp"

// Small tokenizers, as their files state them.
namespace burro::testing {

using Json = nlohmann::json;
using Spellings = std::vector<std::string>;

// GPT-2's steps; 256 bytes, a few merges, and the added tokens <|im_start|>, <|im_end|> and <tool>.
Json byte_level_json();

// Llama 2's steps; <unk>, <s>, </s>, 256 bytes and a few pieces.
Json sentencepiece_json();

// Loads a folder with this tokenizer.json and these other files.
Tokenizer load_folder(const Json& tokenizer, const std::map<std::string, std::string>& files = {});

Metadata to_gguf(const Tokenizer& tokenizer, int64_t padding = 0);
Tokenizer load_gguf(const Metadata& metadata);

Token id_of(const Tokenizer& tokenizer, std::string_view spelling);
Spellings pieces(const Tokenizer& tokenizer, std::string_view text, EncodeOptions options = {});

}  // namespace burro::testing
