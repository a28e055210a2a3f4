#include "text/template/jinja/literals.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "text/template/jinja/numbers.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {
namespace {

constexpr std::string_view octal_digits = "01234567";
constexpr std::string_view decimal_digits_or_gap = "0123456789_";
constexpr std::string_view hexadecimal_digits = "0123456789abcdefABCDEF_";

size_t after_all(std::string_view source, size_t offset, std::string_view characters) {
  return std::min(source.find_first_not_of(characters, offset), source.size());
}

bool has_one_of(std::string_view source, size_t offset, std::string_view characters) {
  return offset < source.size() && characters.find(source[offset]) != std::string_view::npos;
}

char32_t hexadecimal_character(std::string_view source, size_t size) {
  const std::string_view digits = source.substr(0, size);
  const int64_t code = after_all(digits, 0, hexadecimal_digits) == size
                           ? parse_integer(digits, 16).value_or(-1)
                           : -1;
  if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    fail("the escape with the digits '{}' is no character", digits);
  }
  return code;
}

// Decodes what follows a backslash, and returns its size.
size_t decode_escape(std::string_view source, std::string& text) {
  constexpr std::string_view letters = "\\'\"abfnrtv";
  constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
  const char first = source.front();
  if (const size_t index = letters.find(first); index != std::string_view::npos) {
    text += meanings[index];
    return 1;
  }
  if (const size_t size = after_all(source.substr(0, 3), 0, octal_digits); size > 0) {
    utf8::append(text, *parse_integer(source.substr(0, size), 8));
    return size;
  }
  if (const size_t size = first == 'x' ? 2 : first == 'u' ? 4 : first == 'U' ? 8 : 0; size > 0) {
    utf8::append(text, hexadecimal_character(source.substr(1), size));
    return 1 + size;
  }
  if (first == 'N') {
    fail("the escape \\N is not supported; write the character itself");
  }
  // An unknown escape stays, though jinja2 spells out its character if that is not ASCII.
  const utf8::Character character = utf8::first_character(source);
  if (character.length > 1) {
    text += escape_character(character.code);
  } else if (first != '\n') {
    text += {'\\', first};
  }
  return character.length;
}

}  // namespace

Literal scan_string(std::string_view source) {
  std::string text;
  for (size_t offset = 1; offset < source.size();) {
    const char next = source[offset++];
    if (next == source.front()) {
      return {std::move(text), offset};
    }
    if (next == '\\' && offset < source.size()) {
      offset += decode_escape(source.substr(offset), text);
    } else {
      text += next;
    }
  }
  fail("this string has no closing quote");
}

Literal scan_number(std::string_view source, bool may_be_float) {
  const bool has_prefix = source.front() == '0' && has_one_of(source, 1, "xXoObB");
  const size_t whole = has_prefix ? after_all(source, 2, hexadecimal_digits)
                                  : after_all(source, 0, decimal_digits_or_gap);
  size_t end = whole;
  if (may_be_float && has_one_of(source, end, ".") &&
      has_one_of(source, end + 1, decimal_digits_or_gap)) {
    end = after_all(source, end + 1, decimal_digits_or_gap);
  }
  const size_t exponent = end + (has_one_of(source, end + 1, "+-") ? 2 : 1);
  if (may_be_float && has_one_of(source, end, "eE") &&
      has_one_of(source, exponent, decimal_digits_or_gap)) {
    end = after_all(source, exponent, decimal_digits_or_gap);
  }
  const std::string_view spelling = source.substr(0, end);
  const std::optional<Value> value = end > whole ? std::optional<Value>(parse_float(spelling))
                                                 : std::optional<Value>(parse_integer(spelling, 0));
  if (!value) {
    fail("'{}' is not a number", spelling);
  }
  return {*value, end};
}

}  // namespace burro::jinja
