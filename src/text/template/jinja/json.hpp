#pragma once

#include <string_view>

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

// Keeps the order of keys, and integers apart from floats. Errors name `origin`.
Value parse_json(std::string_view text, std::string_view origin);

// transformers' filter `tojson`: Python's json.dumps, with ensure_ascii off unless asked for.
Value to_json(const Value& value, const Arguments& arguments);

}  // namespace burro::jinja
