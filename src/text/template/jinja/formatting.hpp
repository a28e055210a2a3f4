#pragma once

#include "text/template/jinja/arguments.hpp"

namespace burro::jinja {

// Python's `pattern % values`.
Text format_with_percents(const Text& pattern, const Value& values);

// Python's `pattern.format(arguments)`.
Text format_with_braces(const Text& pattern, const Arguments& arguments);

}  // namespace burro::jinja
