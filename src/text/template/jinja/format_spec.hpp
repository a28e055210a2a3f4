#pragma once

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

// How to write one field, in the terms of Python's format specification.
struct FormatSpec {
  Text fill = Text(" ");
  char alignment = 0;  // one of <>^=, or 0 for the default of the value's type
  char sign = '-';
  bool alternate = false;
  int64_t width = 0;
  char grouping = 0;
  std::optional<int64_t> precision;
  char type = 0;
};

// Reads what follows the colon in "{:>8.2f}".
FormatSpec parse_brace_spec(const Text& text);

// Reads what follows the percent sign in "%-8.2f", and takes it off `rest`.
FormatSpec take_percent_spec(std::string_view& rest);

Text format_field(const Value& value, const FormatSpec& spec);

}  // namespace burro::jinja
