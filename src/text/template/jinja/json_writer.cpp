#include <cmath>

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/json.hpp"
#include "text/template/jinja/objects.hpp"
#include "text/template/jinja/printing.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

struct Style {
  bool ensure_ascii;
  bool sort_keys;
  std::optional<Text> indent;
  Text item_separator;
  Text key_separator;
};

std::string escape_for_json(char32_t code) {
  constexpr std::u32string_view with_short_form = U"\"\\\b\f\n\r\t";
  constexpr std::string_view short_forms = "\"\\bfnrt";
  if (const size_t index = with_short_form.find(code); index != std::u32string_view::npos) {
    return {'\\', short_forms[index]};
  }
  if (code <= 0xFFFF) {
    return fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
  }
  const uint32_t excess = code - 0x10000;
  return fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (excess >> 10), 0xDC00 + (excess & 0x3FF));
}

Text scalar_to_json(const Value& value) {
  if (value.is<None>() || value.is<bool>()) {
    return Text(value.is<None>() ? "null" : value.is_true() ? "true" : "false");
  }
  if (const auto* number = value.get_if<double>(); number != nullptr && !std::isfinite(*number)) {
    return Text(std::isnan(*number) ? "NaN" : *number > 0 ? "Infinity" : "-Infinity");
  }
  if (!value.is_number() && value.object_if<WideInteger>() == nullptr) {
    value.fail_expecting("a value that JSON can hold");
  }
  return to_text(value);
}

class Writer {
 public:
  Writer(const Style& style, TextBuilder& output) : style_(style), output_(output) {}

  void write(const Value& value) {
    const auto* sequence = value.get_if<Sequence>();
    if (const auto* text = value.get_if<Text>()) {
      write_string(*text);
    } else if (const auto* dict = value.get_if<Dict>()) {
      const Sequence pairs = pairs_of(*dict);
      write_container("{", style_.sort_keys ? sorted_by(pairs, items_of(value), false) : pairs, "}",
                      &Writer::write_pair);
    } else if (sequence != nullptr && sequence->kind() <= Sequence::Kind::tuple) {
      write_container("[", *sequence, "]", &Writer::write);
    } else {
      output_.append(scalar_to_json(value));
    }
  }

 private:
  bool needs_escape(unsigned char byte) const {
    return byte < ' ' || byte == '"' || byte == '\\' || (style_.ensure_ascii && byte > '~');
  }

  void write_string(const Text& text) {
    output_.append("\"");
    size_t done = 0;
    for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
      if (needs_escape(text.view()[offset])) {
        output_.append(text.part(done, offset));
        output_.append(escape_for_json(character_at(text, offset)));
        done = text.next_offset(offset);
      }
    }
    Budget::spend_on_bytes(text.size());
    output_.append(text.part(done));
    output_.append("\"");
  }

  void write_pair(const Value& value) {
    const Sequence& pair = *value.get_if<Sequence>();
    write_string(pair[0].is<Text>() ? pair[0].text() : scalar_to_json(pair[0]));
    output_.append(style_.key_separator);
    write(pair[1]);
  }

  void write_container(std::string_view opening, const Sequence& items, std::string_view closing,
                       void (Writer::*write_item)(const Value&)) {
    output_.append(opening);
    ++level_;
    for (const Value& item : items) {
      output_.append(&item != items.begin() ? style_.item_separator.view() : "");
      start_line();
      (this->*write_item)(item);
    }
    --level_;
    if (!items.empty()) {
      start_line();
    }
    output_.append(closing);
  }

  void start_line() {
    if (style_.indent) {
      output_.append("\n");
      output_.repeat(style_.indent->view(), level_);
    }
  }

  const Style& style_;
  TextBuilder& output_;
  int level_ = 0;
};

}  // namespace

Value to_json(const Value& value, const Arguments& arguments) {
  const auto [ensure_ascii, indent, separators, sort_keys] = arguments.bind(
      {{"ensure_ascii", false}, {"indent", None()}, {"separators", None()}, {"sort_keys", false}});
  Style style = {ensure_ascii.is_true(), sort_keys.is_true(), std::nullopt, Text(", "), Text(": ")};
  if (!indent.is<None>()) {
    style.indent = (indent.is<Text>() ? indent : multiply(" ", indent)).text();
    style.item_separator = Text(",");
  }
  if (!separators.is<None>()) {
    const Sequence pair = items_of(separators);
    if (pair.size() != 2) {
      fail("tojson takes two separators, not {}", pair.size());
    }
    style.item_separator = pair[0].text();
    style.key_separator = pair[1].text();
  }
  TextBuilder output;
  Writer(style, output).write(value);
  return output.finish();
}

}  // namespace burro::jinja
