#include "base/escapes.hpp"

#include <fmt/core.h>

#include "base/utf8.hpp"

namespace burro {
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

}  // namespace

std::string on_one_line(std::string_view text) {
  return harmless(text, Layout::escaped);
}

std::string with_layout_only(std::string_view text) {
  return harmless(text, Layout::kept);
}

}  // namespace burro
