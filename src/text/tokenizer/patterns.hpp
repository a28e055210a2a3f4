#pragma once

#include <string>
#include <string_view>

// Patterns are written as in tokenizer.json, in Oniguruma's dialect.
namespace burro::tokenizer {

// What the pre-tokenizers ByteLevel, Digits, Punctuation and WhitespaceSplit split at.
constexpr const char* gpt2_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
constexpr const char* digit_pattern = R"(\p{N})";
constexpr const char* number_pattern = R"(\p{N}+)";
constexpr const char* punctuation_pattern = R"([\p{P}$+<=>^`|~])";
constexpr const char* white_space_pattern = R"(\s+)";

// Matches just `text`.
std::string literal_pattern(std::string_view text);

// The same pattern in PCRE2's dialect. Fails on a construct that PCRE2 would read differently.
std::string to_pcre2_dialect(std::string_view pattern);

}  // namespace burro::tokenizer
