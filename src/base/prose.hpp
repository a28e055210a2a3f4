#pragma once

#include <string>
#include <string_view>

namespace burro {

// Decoded text as a model should read it: every line break is LF. Warns, with `name` and the line,
// if it is not UTF-8. That is no error, since a pipe may well cut a character in two.
std::string as_prose(std::string text, std::string_view name);

}  // namespace burro
