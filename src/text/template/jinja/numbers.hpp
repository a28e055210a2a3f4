#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Python's int(text, base) and float(text). Both are empty if `text` is no such number.
namespace burro::jinja {

// With base 0, a prefix such as 0x sets the base. Fails if the number does not fit.
std::optional<int64_t> parse_integer(std::string_view text, int64_t base);

std::optional<double> parse_float(std::string_view text);

}  // namespace burro::jinja
