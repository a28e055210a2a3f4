#include "cli/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/text_file.hpp"

namespace burro::cli {
namespace {

// A parent process may leave us a pipe that it will never write to or close.
constexpr int seconds_to_wait_for_pipe = 1;

// It may be closed, and nohup leaves it open for writing only.
bool standard_input_is_readable() {
  const int flags = ::fcntl(STDIN_FILENO, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_WRONLY;
}

std::string read_standard_input_unless_idle() {
  if (!standard_input_is_readable()) {
    return {};
  }
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (::poll(&input, 1, seconds_to_wait_for_pipe * 1000) == 0) {
    log::warn("standard input sent nothing for {} s and is left out; `-f -` waits for it",
              seconds_to_wait_for_pipe);
    return {};
  }
  return read_standard_input();
}

std::string join(const std::string& text, const std::string& argument) {
  if (text.empty() || argument.empty()) {
    return text + argument;
  }
  return text + (text.ends_with('\n') ? "\n" : "\n\n") + argument;
}

}  // namespace

std::string read_input(const std::string& file) {
  return file == "-" ? read_standard_input() : read_bytes(file);
}

std::optional<std::string> gather_prompt(const std::optional<std::string>& argument,
                                         const std::optional<std::string>& file) {
  if (file) {
    return join(*file == "-" ? read_standard_input() : read_text(*file), argument.value_or(""));
  }
  if (::isatty(STDIN_FILENO) != 0) {
    return argument;
  }
  return argument ? join(read_standard_input_unless_idle(), *argument) : read_standard_input();
}

}  // namespace burro::cli
