#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.hpp"

// What BERT does to a text before WordPiece sees it.
namespace burro::tokenizer::bert {

// Drops control characters and bytes that are not UTF-8, and writes any white space as a space.
std::string cleaned(std::string_view text);

// Puts a space on each side of every CJK ideograph.
std::string with_ideographs_apart(std::string_view text);

// Drops the non-spacing marks of a text that is decomposed.
std::string without_accents(std::string_view text);

// Cuts at white space, which is dropped, and around each punctuation mark. A word may be empty.
void for_each_word(std::string_view text, FunctionRef<void(std::string_view)> visit);

}  // namespace burro::tokenizer::bert
