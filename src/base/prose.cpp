#include "base/prose.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/utf8.hpp"

namespace burro {
namespace {

// As for `split_lines`, a lone CR is a line break only in a text that has no LF.
void use_line_feeds(std::string& text) {
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  }
  size_t kept = 0;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] != '\r' || text[index + 1] != '\n') {
      text[kept++] = text[index];
    }
  }
  text.resize(kept);
}

// Zero bytes are the sign of a workbook, or of UTF-16 without its byte order mark.
size_t length_of_utf8(std::string_view text) {
  size_t length = 0;
  while (length < text.size()) {
    const utf8::Character character = utf8::first_character(text.substr(length));
    if (character.status != utf8::Status::valid || character.code == 0) {
      break;
    }
    length += character.length;
  }
  return length;
}

}  // namespace

std::string as_prose(std::string text, std::string_view name) {
  use_line_feeds(text);
  if (const size_t length = length_of_utf8(text); length < text.size()) {
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, length), '\n');
    log::warn("{}, line {}: this is not UTF-8 text, so the model may misread it; save it as UTF-8",
              name, line);
  }
  return text;
}

}  // namespace burro
