#include "cli/terminal/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/prose.hpp"
#include "base/text_file.hpp"
#include "platform/standard_input.hpp"

namespace burro::cli {
namespace {

constexpr int seconds_of_patience = 1;

bool standard_input_is_terminal() {
  return ::isatty(STDIN_FILENO) != 0;
}

// It may be closed, and nohup leaves it open for writing only.
bool standard_input_is_readable() {
  const int flags = ::fcntl(STDIN_FILENO, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_WRONLY;
}

bool standard_input_stays_silent() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return ::poll(&input, 1, seconds_of_patience * 1000) == 0;
}

// A pipeline is awaited however slow it is. But a CI runner, for one, hands its own input down to
// every program, and nobody will ever write to that or close it.
std::string read_piped_text(bool is_optional) {
  if (!standard_input_is_readable()) {
    return {};
  }
  if (standard_input_stays_silent()) {
    if (is_optional && standard_input_is_inherited()) {
      log::warn("standard input sent nothing for {} s and is left out; `-f -` waits for it",
                seconds_of_patience);
      return {};
    }
    log::info("waiting for standard input{}", is_optional ? "; `< /dev/null` leaves it out" : "");
  }
  return read_prose_input("-");
}

std::string join(const std::string& text, const std::string& argument) {
  if (text.empty() || argument.empty()) {
    return text + argument;
  }
  return text + (text.ends_with('\n') ? "\n" : "\n\n") + argument;
}

}  // namespace

std::string read_input(const std::string& file) {
  if (file != "-") {
    return read_bytes(file);
  }
  if (standard_input_is_terminal()) {
    log::info("Type the input, then Ctrl-D; or name a file with -f.");
  }
  return read_standard_input();
}

std::string read_text_input(const std::string& file) {
  return file == "-" ? decode_text(read_input(file)) : read_text(file);
}

std::string read_prose_input(const std::string& file) {
  return as_prose(read_text_input(file), name_of_input(file));
}

std::string name_of_input(const std::string& file) {
  return file == "-" ? "standard input" : file;
}

std::optional<std::string> gather_prompt(const std::optional<std::string>& argument,
                                         const std::optional<std::string>& file) {
  if (!file && standard_input_is_terminal()) {
    return argument;
  }
  const std::string text = file ? read_prose_input(*file) : read_piped_text(argument.has_value());
  return join(text, argument.value_or(""));
}

}  // namespace burro::cli
