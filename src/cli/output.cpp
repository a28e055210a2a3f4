#include "cli/output.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "base/error.hpp"
#include "base/utf8.hpp"

namespace burro::cli {
namespace {

enum class Layout { escaped, kept };

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0);
}

std::string escape(char32_t code, Layout layout) {
  const bool kept = layout == Layout::kept;
  switch (code) {
    case '\n':
      return kept ? "\n" : "\\n";
    case '\t':
      return kept ? "\t" : "\\t";
    case '\r':
      return kept ? "" : "\\r";
    default:
      return fmt::format("\\x{:02x}", static_cast<int>(code));
  }
}

std::string harmless(std::string_view text, Layout layout) {
  std::string result;
  while (!text.empty()) {
    const utf8::Character character = utf8::first_character(text);
    if (is_control(character.code)) {
      result += escape(character.code, layout);
    } else {
      utf8::append(result, character.code);
    }
    text.remove_prefix(character.length);
  }
  return result;
}

void write_all(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail_with_errno("cannot write to standard output");
  }
}

}  // namespace

void print(std::string_view text) {
  static const bool on_terminal = ::isatty(STDOUT_FILENO) != 0;
  write_all(on_terminal ? harmless(text, Layout::kept) : text);
}

std::string on_one_line(std::string_view text) {
  return harmless(text, Layout::escaped);
}

void print_error(std::string_view message) {
  std::fprintf(stderr, "burro: %s\n", on_one_line(message).c_str());
}

std::string json_number(std::optional<double> number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "null";
}

}  // namespace burro::cli
