#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/utf8.hpp"

namespace burro::tokenizer {

bool is_ascii(std::string_view text);

// Unicode's White_Space.
bool is_space(char32_t code);

// A letter, a mark, a digit or a connector such as "_".
bool is_word_character(char32_t code);

// Decodes the end of `text`, which is not empty.
utf8::Character last_character(std::string_view text);

// Calls `visit(code, bytes)`. The code of bytes that are not UTF-8 is the replacement character.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const utf8::Character character = utf8::first_character(text);
    visit(character.code, text.substr(0, character.length));
    text.remove_prefix(character.length);
  }
}

std::string_view without_leading_space(std::string_view text);
std::string_view without_trailing_space(std::string_view text);

// Appends `text` with every `from`, which is not empty, written as `to`.
void append_replaced(std::string& output, std::string_view text, std::string_view from,
                     std::string_view to);

// GPT-2's alphabet gives every byte a printable character: a space is "Ġ".
void append_byte_spelling(std::string& spelling, std::string_view bytes);

// The inverse. A character outside the alphabet stands for itself.
std::string bytes_of_spelling(std::string_view spelling);

// SentencePiece's name for a byte, such as "<0x0A>", and its inverse.
std::string byte_token_name(uint8_t byte);
std::optional<uint8_t> byte_of_token_name(std::string_view name);

}  // namespace burro::tokenizer
