#pragma once

#include <string>
#include <string_view>

// Makes text from a file or a model safe to show: valid UTF-8 that cannot command a terminal.
namespace burro {

// Every control character becomes an escape: "a\nb\x1b".
std::string on_one_line(std::string_view text);

// The same, but tabs and line breaks stay.
std::string with_layout_only(std::string_view text);

}  // namespace burro
