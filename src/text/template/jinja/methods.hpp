#pragma once

#include "text/template/jinja/arguments.hpp"

namespace burro::jinja {

// The method `name` of a string, list or dict, bound to it. Empty if there is none.
std::optional<Value> find_method(const Value& value, const Text& name);

// Null if there is none.
Builtin find_string_method(std::string_view name);

}  // namespace burro::jinja
