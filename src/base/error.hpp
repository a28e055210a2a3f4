#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace burro {

// Anything a user can cause. The message is one line that names the cause and, if any, the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Fails with the system's description of `errno` after the message.
template <class... Arguments>
[[noreturn]] void fail_with_errno(fmt::format_string<Arguments...> format,
                                  Arguments&&... arguments) {
  const int code = errno;
  fail("{}: {}", fmt::format(format, std::forward<Arguments>(arguments)...), std::strerror(code));
}

}  // namespace burro
