#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

// Messages for people, on standard error. Each is one line, with control characters as escapes.
namespace burro::log {

enum class Level { debug, info, warning, silent };

// Messages below `level` are dropped. The default is `info`.
void set_level(Level level);

void write(Level level, std::string_view message);

template <class... Arguments>
void debug(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::debug, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::info, fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  write(Level::warning, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace burro::log
