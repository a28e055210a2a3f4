#include "cli/terminal/output.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "base/error.hpp"
#include "base/escapes.hpp"

namespace burro::cli {
namespace {

void write_all(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail_with_errno("cannot write to standard output");
  }
}

}  // namespace

void print(std::string_view text) {
  static const bool on_terminal = ::isatty(STDOUT_FILENO) != 0;
  write_all(on_terminal ? with_layout_only(text) : text);
}

void print_screen(std::string_view text) {
  const bool on_terminal = ::isatty(STDOUT_FILENO) != 0;
  write_all(on_terminal ? "\x1B[H\x1B[J" + with_layout_only(text) : std::string(text) + '\n');
}

void print_aside(std::string_view text) {
  static const bool on_terminal = ::isatty(STDERR_FILENO) != 0;
  const std::string shown =
      on_terminal ? fmt::format("\x1B[2m{}\x1B[0m", with_layout_only(text)) : std::string(text);
  std::fwrite(shown.data(), 1, shown.size(), stderr);
}

void print_error(std::string_view message) {
  std::fprintf(stderr, "burro: %s\n", on_one_line(message).c_str());
}

std::string json_number(std::optional<double> number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "null";
}

std::string json_float(float number) {
  return std::isfinite(number) ? fmt::format("{}", number) : "null";
}

std::string json_array(std::span<const float> numbers) {
  std::string text = "[";
  for (const float number : numbers) {
    text += text.size() > 1 ? ", " : "";
    text += json_float(number);
  }
  return text + "]";
}

}  // namespace burro::cli
