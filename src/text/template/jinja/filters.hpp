#pragma once

#include "text/template/jinja/arguments.hpp"

namespace burro::jinja {

// These are null if there is no such name.
Builtin find_filter(std::string_view name);
Builtin find_test(std::string_view name);

// The parts of find_filter that have their own files.
Builtin find_text_filter(std::string_view name);
Builtin find_sequence_filter(std::string_view name);

}  // namespace burro::jinja
