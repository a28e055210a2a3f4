#pragma once

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

// Python's str and repr.
Text to_text(const Value& value);
Text to_representation(const Value& value);

// As the representation of a dict.
void print_entries(std::span<const Dict::Entry> entries, TextBuilder& output);

// \xe9, \u20ac or \U0001f600.
std::string escape_character(char32_t code);

// The result is markup, and markup stays as it is.
Text escape_html(const Value& value);

}  // namespace burro::jinja
