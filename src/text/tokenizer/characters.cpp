#include "text/tokenizer/characters.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace burro::tokenizer {
namespace {

constexpr char32_t byte_values = 256;
constexpr size_t max_character_bytes = 4;

// Printable Latin-1 characters spell themselves; the other bytes are numbered from U+0100.
constexpr auto character_of_byte = [] {
  std::array<char32_t, byte_values> characters{};
  char32_t next = byte_values;
  for (char32_t byte = 0; byte < byte_values; ++byte) {
    const bool printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    characters[byte] = printable ? byte : next++;
  }
  return characters;
}();

constexpr auto byte_of_character = [] {
  std::array<std::optional<char>, 2 * byte_values> bytes{};
  for (char32_t byte = 0; byte < byte_values; ++byte) {
    bytes[character_of_byte[byte]] = std::optional(static_cast<char>(byte));
  }
  return bytes;
}();

utf8proc_category_t category_of(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code));
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
}

bool is_space(char32_t code) {
  constexpr char32_t next_line = 0x85;
  const utf8proc_category_t category = category_of(code);
  const bool separator = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
  return separator || (code >= '\t' && code <= '\r') || code == next_line;
}

bool is_word_character(char32_t code) {
  const bool joiner = code == U'\u200C' || code == U'\u200D';
  const utf8proc_category_t category = category_of(code);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
         category == UTF8PROC_CATEGORY_PC || joiner;
}

utf8::Character last_character(std::string_view text) {
  for (size_t length = 1; length <= std::min(text.size(), max_character_bytes); ++length) {
    const utf8::Character character = utf8::first_character(text.substr(text.size() - length));
    if (character.status == utf8::Status::valid && character.length == length) {
      return character;
    }
  }
  return {utf8::replacement_character, 1, utf8::Status::invalid};
}

std::string_view without_leading_space(std::string_view text) {
  while (!text.empty() && is_space(utf8::first_character(text).code)) {
    text.remove_prefix(utf8::first_character(text).length);
  }
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  while (!text.empty() && is_space(last_character(text).code)) {
    text.remove_suffix(last_character(text).length);
  }
  return text;
}

void append_replaced(std::string& output, std::string_view text, std::string_view from,
                     std::string_view to) {
  for (size_t found = text.find(from); found != std::string_view::npos; found = text.find(from)) {
    output += text.substr(0, found);
    output += to;
    text.remove_prefix(found + from.size());
  }
  output += text;
}

void append_byte_spelling(std::string& spelling, std::string_view bytes) {
  for (const char byte : bytes) {
    utf8::append(spelling, character_of_byte[static_cast<uint8_t>(byte)]);
  }
}

std::string bytes_of_spelling(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    const utf8::Character character = utf8::first_character(spelling);
    if (character.code < byte_of_character.size() && byte_of_character[character.code]) {
      bytes += *byte_of_character[character.code];
    } else {
      bytes += spelling.substr(0, character.length);
    }
    spelling.remove_prefix(character.length);
  }
  return bytes;
}

std::string byte_token_name(uint8_t byte) {
  return fmt::format("<0x{:02X}>", byte);
}

std::optional<uint8_t> byte_of_token_name(std::string_view name) {
  constexpr std::string_view opening = "<0x";
  constexpr int hexadecimal = 16;
  if (!name.starts_with(opening)) {
    return std::nullopt;
  }
  uint8_t byte = 0;
  std::from_chars(name.data() + opening.size(), name.data() + name.size(), byte, hexadecimal);
  return name == byte_token_name(byte) ? std::optional(byte) : std::nullopt;
}

}  // namespace burro::tokenizer
