#include "text/template/jinja/printing.hpp"

#include <fmt/core.h>

#include <cmath>

#include "text/template/jinja/strings.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

void print(const Value& value, TextBuilder& output);

// fmt picks the same digits as Python, and changes to an exponent at the same sizes.
std::string float_representation(double number) {
  if (std::isnan(number)) {
    return "nan";
  }
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".ei") == std::string::npos ? digits + ".0" : digits;
}

void print_character(char32_t code, char32_t quote, TextBuilder& output) {
  if (code == quote || code == '\\') {
    output.append("\\");
    output.append_character(code);
  } else if (code == '\n' || code == '\r' || code == '\t') {
    output.append(code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
  } else if (is_printable(code)) {
    output.append_character(code);
  } else {
    output.append(escape_character(code));
  }
}

void print_text(const Text& text, TextBuilder& output) {
  const bool needs_double = text.find("'") != Text::nowhere && text.find("\"") == Text::nowhere;
  const char32_t quote = needs_double ? '"' : '\'';
  output.append(text.is_markup() ? "Markup(" : "");
  output.append_character(quote);
  for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
    print_character(character_at(text, offset), quote, output);
  }
  output.append_character(quote);
  output.append(text.is_markup() ? ")" : "");
}

void print_sequence(const Sequence& sequence, TextBuilder& output) {
  const bool is_tuple = sequence.kind() == Sequence::Kind::tuple;
  if (sequence.is_dict_view()) {
    output.append(Value(sequence).type_name());
    output.append("(");
  }
  output.append(is_tuple ? "(" : "[");
  for (const Value& item : sequence) {
    output.append(&item != sequence.begin() ? ", " : "");
    print(item, output);
  }
  output.append(!is_tuple ? "]" : sequence.size() == 1 ? ",)" : ")");
  output.append(sequence.is_dict_view() ? ")" : "");
}

void print(const Value& value, TextBuilder& output) {
  const Budget::Level level;  // a namespace may hold itself
  if (const auto* text = value.get_if<Text>()) {
    print_text(*text, output);
  } else if (const auto* sequence = value.get_if<Sequence>()) {
    print_sequence(*sequence, output);
  } else if (const auto* dict = value.get_if<Dict>()) {
    print_entries(dict->entries(), output);
  } else if (const Object* object = value.object_if()) {
    object->print(output);
  } else if (value.is<bool>()) {
    output.append(value.is_true() ? "True" : "False");
  } else if (value.is<int64_t>()) {
    output.append(std::to_string(value.integer()));
  } else if (value.is<double>()) {
    output.append(float_representation(value.number()));
  } else {
    output.append(value.type_name());
  }
}

}  // namespace

Text to_text(const Value& value) {
  if (const auto* text = value.get_if<Text>()) {
    return *text;
  }
  return value.is<Undefined>() ? Text() : to_representation(value);
}

Text to_representation(const Value& value) {
  TextBuilder output;
  print(value, output);
  return output.finish();
}

void print_entries(std::span<const Dict::Entry> entries, TextBuilder& output) {
  output.append("{");
  for (const Dict::Entry& entry : entries) {
    output.append(&entry != entries.data() ? ", " : "");
    print(entry.first, output);
    output.append(": ");
    print(entry.second, output);
  }
  output.append("}");
}

std::string escape_character(char32_t code) {
  const auto number = static_cast<uint32_t>(code);
  if (number <= 0xFF) {
    return fmt::format("\\x{:02x}", number);
  }
  return number <= 0xFFFF ? fmt::format("\\u{:04x}", number) : fmt::format("\\U{:08x}", number);
}

Text escape_html(const Value& value) {
  constexpr std::pair<const char*, const char*> entities[] = {
      {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {"\"", "&#34;"}};
  Text text = to_text(value);
  if (text.is_markup()) {
    return text;
  }
  for (const auto& [character, entity] : entities) {
    text = replace(text, Text(character), Text(entity), -1);
  }
  return text.with_markup(true);
}

}  // namespace burro::jinja
