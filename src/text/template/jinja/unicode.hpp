#pragma once

#include "text/template/jinja/text.hpp"

// Python's classes of characters, and its changes of case.
namespace burro::jinja {

// The character that starts at `offset`, which is inside `text`.
char32_t character_at(const Text& text, size_t offset);

bool is_space(char32_t code);
bool is_line_break(char32_t code);
bool is_letter(char32_t code);
bool is_decimal(char32_t code);
bool is_digit(char32_t code);  // also superscripts and the like
bool is_numeric(char32_t code);
bool is_alphanumeric(char32_t code);
bool is_printable(char32_t code);

// At least one character has a case, and all that have one have this one.
bool is_lower_case(const Text& text);
bool is_upper_case(const Text& text);

Text to_lower_case(const Text& text);
Text to_upper_case(const Text& text);
Text to_title_case(const Text& text);
Text capitalize(const Text& text);
Text swap_case(const Text& text);

}  // namespace burro::jinja
