#include "text/tokenizer/python_literal.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdint>

#include "base/utf8.hpp"

namespace burro::tokenizer::python {
namespace {

constexpr char32_t last_code = 0x10FFFF;

// The characters that have an escape of one letter, and those letters.
constexpr std::string_view named = "\\\t\n\r'\"";
constexpr std::string_view names = "\\tnr'\"";

enum class Literal { text, bytes };

size_t digits_after(char letter, Literal literal) {
  if (letter == 'x') {
    return 2;
  }
  if (literal == Literal::text && (letter == 'u' || letter == 'U')) {
    return letter == 'u' ? 4 : 8;
  }
  return 0;
}

// Takes an escape from `rest`, which starts after the backslash.
std::optional<char32_t> take_escape(std::string_view& rest, Literal literal) {
  constexpr int hexadecimal = 16;
  if (rest.empty()) {
    return std::nullopt;
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  if (const size_t index = names.find(letter); index != std::string_view::npos) {
    return named[index];
  }
  const size_t digits = digits_after(letter, literal);
  if (digits == 0 || digits > rest.size()) {
    return std::nullopt;
  }
  uint32_t code = 0;
  const char* end = std::from_chars(rest.data(), rest.data() + digits, code, hexadecimal).ptr;
  rest.remove_prefix(digits);
  return end == rest.data() && code <= last_code ? std::optional<char32_t>(code) : std::nullopt;
}

std::optional<std::string> read_content(std::string_view rest, Literal literal) {
  std::string content;
  for (size_t found = rest.find('\\'); found != std::string_view::npos; found = rest.find('\\')) {
    content += rest.substr(0, found);
    rest.remove_prefix(found + 1);
    const std::optional<char32_t> code = take_escape(rest, literal);
    if (!code) {
      return std::nullopt;
    }
    if (literal == Literal::bytes) {
      content += static_cast<char>(*code);
    } else {
      utf8::append(content, *code);
    }
  }
  return content.append(rest);
}

}  // namespace

std::optional<std::string> read_literal(std::string_view literal) {
  const bool is_bytes = literal.starts_with('b');
  literal.remove_prefix(is_bytes ? 1 : 0);
  const bool is_quoted = literal.size() >= 2 && literal.front() == literal.back() &&
                         (literal.front() == '\'' || literal.front() == '"');
  if (!is_quoted) {
    return std::nullopt;
  }
  return read_content(literal.substr(1, literal.size() - 2),
                      is_bytes ? Literal::bytes : Literal::text);
}

std::string escaped(std::string_view bytes) {
  // Python chooses the quotes that spare it an escape, and single ones if neither does.
  const bool has_double_quote = bytes.find('"') != std::string_view::npos;
  std::string text;
  for (const char byte : bytes) {
    const size_t index = named.find(byte);
    if (index != std::string_view::npos && byte != '"' && (byte != '\'' || has_double_quote)) {
      text += {'\\', names[index]};
    } else if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    }
  }
  return text;
}

std::optional<std::string> unescaped(std::string_view text) {
  return read_content(text, Literal::bytes);
}

}  // namespace burro::tokenizer::python
