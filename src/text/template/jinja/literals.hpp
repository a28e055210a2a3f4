#pragma once

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

struct Literal {
  Value value;
  size_t size;  // of its spelling
};

// `source` starts with a quote.
Literal scan_string(std::string_view source);

// `source` starts with a digit.
Literal scan_number(std::string_view source, bool may_be_float);

}  // namespace burro::jinja
