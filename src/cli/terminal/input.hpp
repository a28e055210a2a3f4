#pragma once

#include <optional>
#include <string>

#include "base/text_file.hpp"

namespace burro::cli {

// Byte for byte. The name "-" stands for standard input.
std::string read_input(const std::string& file);

// The same, but as UTF-8 without a byte order mark.
std::string read_text_input(const std::string& file);

// The same again, but for a model to read: see `as_prose`.
std::string read_prose_input(const std::string& file);

// For messages: the file's name, or "standard input".
std::string name_of_input(const std::string& file);

// The text of `file`, or else of standard input, then a blank line and `argument`.
// Empty if there is nothing but a terminal to read from.
std::optional<std::string> gather_prompt(const std::optional<std::string>& argument,
                                         const std::optional<std::string>& file);

}  // namespace burro::cli
