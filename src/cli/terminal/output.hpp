#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace burro::cli {

// Writes UTF-8 to standard output at once, or fails. A terminal gets control characters other than
// tabs and line breaks as escapes, so that no model or file can command it.
void print(std::string_view text);

// The same in place of all that a terminal shows. Elsewhere a blank line follows it.
void print_screen(std::string_view text);

// The same to standard error, dimmed on a terminal. It never fails.
void print_aside(std::string_view text);

// Writes "burro: <message>" to standard error, on one line.
void print_error(std::string_view message);

// JSON has no infinity: like a missing number, it becomes null.
std::string json_number(std::optional<double> number);

// The same with no more digits than a float needs.
std::string json_float(float number);
std::string json_array(std::span<const float> numbers);

}  // namespace burro::cli
