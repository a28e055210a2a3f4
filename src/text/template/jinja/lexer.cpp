#include "text/template/jinja/lexer.hpp"

#include <algorithm>

#include "text/template/jinja/literals.hpp"
#include "text/template/jinja/strings.hpp"
#include "text/template/jinja/syntax.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

constexpr std::string_view long_operators[] = {"**", "//", "==", "!=", "<=", ">="};
constexpr std::string_view short_operators = "+-*/%~<>=.,:|()[]{}";

bool is_name_character(char32_t code) {
  return code == '_' || is_alphanumeric(code);
}

class Lexer {
 public:
  explicit Lexer(const Text& source) : source_(source) {}

  std::vector<Token> run() {
    try {
      while (!rest().empty()) {
        scan_data(next_opening(offset_));
        scan_tag();
      }
    } catch (const Error& error) {
      throw LineError(line_, error.what());
    }
    emit(Token::Kind::end, 0);
    return std::move(tokens_);
  }

 private:
  std::string_view from(size_t offset) const {
    return source_.view().substr(std::min(offset, source_.size()));
  }

  std::string_view rest() const { return from(offset_); }

  void advance_to(size_t offset) {
    line_ += std::count(rest().begin(), from(offset).begin(), '\n');
    offset_ = offset;
  }

  void emit(Token::Kind kind, size_t size, Value value = None()) {
    tokens_.push_back({kind, line_, rest().substr(0, size), std::move(value)});
    advance_to(offset_ + size);
  }

  size_t after_spaces(size_t offset) const {
    return source_.size() - strip(source_.part(offset), Side::left).size();
  }

  size_t after_sign(size_t offset) const {
    return offset + (from(offset).starts_with('-') || from(offset).starts_with('+') ? 1 : 0);
  }

  // The offset of the next "{{", "{%" or "{#", or else of the end.
  size_t next_opening(size_t offset) const {
    for (; (offset = source_.view().find('{', offset)) != Text::nowhere; ++offset) {
      if (from(offset + 1).substr(0, 1).find_first_of("{%#") == 0) {
        return offset;
      }
    }
    return source_.size();
  }

  // If a tag's `closing` is at `offset`, the offset behind it and the white space that it eats.
  std::optional<size_t> after_closing(size_t offset, std::string_view closing) const {
    const size_t start = after_sign(offset);
    const char sign = start > offset ? source_.view()[offset] : '\0';
    const bool is_block = closing != "}}";
    if (!from(start).starts_with(closing) || (sign == '+' && !is_block)) {
      return std::nullopt;
    }
    const size_t end = start + closing.size();
    if (sign == '-') {
      return after_spaces(end);
    }
    return end + (sign == 0 && is_block && from(end).starts_with('\n') ? 1 : 0);
  }

  // If a tag such as {% raw %} opens at `offset`, the offset of its closing.
  std::optional<size_t> closing_of_bare_tag(size_t offset, std::string_view name) const {
    if (!from(offset).starts_with("{%")) {
      return std::nullopt;
    }
    const size_t start = after_spaces(after_sign(offset + 2));
    if (!from(start).starts_with(name)) {
      return std::nullopt;
    }
    const size_t closing = after_spaces(start + name.size());
    return after_closing(closing, "%}") ? std::optional(closing) : std::nullopt;
  }

  // Emits the text up to the tag at `tag`, less the white space that the tag eats.
  void scan_data(size_t tag) {
    Text data = source_.part(offset_, tag);
    if (from(tag + 2).starts_with('-')) {
      data = strip(data, Side::right);
    } else if (tag < source_.size() && !from(tag).starts_with("{{") &&
               !from(tag + 2).starts_with('+')) {
      const size_t line_start = data.view().rfind('\n') + 1;  // 0 if there is none
      const bool starts_line = line_start > 0 || offset_ == 0 || from(offset_ - 1)[0] == '\n';
      if (starts_line && strip(data.part(line_start), Side::left).empty()) {
        data = data.part(0, line_start);
      }
    }
    if (!data.empty()) {
      emit(Token::Kind::data, 0, data);
    }
    advance_to(tag);
  }

  void scan_tag() {
    if (rest().starts_with("{#")) {
      skip_comment();
    } else if (const std::optional<size_t> closing = closing_of_bare_tag(offset_, "raw")) {
      scan_raw(*closing);
    } else if (!rest().empty()) {
      scan_code(rest().starts_with("{{") ? "}}" : "%}");
    }
  }

  void skip_comment() {
    const size_t start = after_sign(offset_ + 2);
    const size_t end = source_.find("#}", start);
    if (end == Text::nowhere) {
      fail("this comment has no end");
    }
    const bool has_sign = end > start && after_sign(end - 1) == end;
    advance_to(*after_closing(has_sign ? end - 1 : end, "#}"));
  }

  void scan_raw(size_t closing) {
    // Unlike other tags, {% raw %} keeps the newline behind it.
    advance_to(from(closing).starts_with('%') ? closing + 2 : *after_closing(closing, "%}"));
    for (size_t tag = next_opening(offset_); tag < source_.size(); tag = next_opening(tag + 1)) {
      if (const std::optional<size_t> end = closing_of_bare_tag(tag, "endraw")) {
        scan_data(tag);
        advance_to(*after_closing(*end, "%}"));
        return;
      }
    }
    fail("this raw block has no endraw");
  }

  void scan_code(std::string_view closing) {
    const size_t start = after_sign(offset_ + 2);
    emit(Token::Kind::delimiter, 2);
    open_braces_ = 0;
    for (advance_to(after_spaces(start)); !rest().empty(); advance_to(after_spaces(offset_))) {
      const std::optional<size_t> end = after_closing(offset_, closing);
      if (end && (open_braces_ == 0 || closing == "%}")) {
        advance_to(after_sign(offset_));
        emit(Token::Kind::delimiter, closing.size());
        advance_to(*end);
        return;
      }
      scan_token();
    }
  }

  void scan_token() {
    const char first = rest().front();
    if (first == '"' || first == '\'') {
      const Literal literal = scan_string(rest());
      emit(Token::Kind::string, literal.size, literal.value);
    } else if (first >= '0' && first <= '9') {
      // In items.0.1, the 0.1 is no float.
      const Literal literal = scan_number(rest(), from(offset_ - 1)[0] != '.');
      emit(Token::Kind::number, literal.size, literal.value);
    } else if (is_name_character(character_at(source_, offset_))) {
      scan_name();
    } else {
      scan_punctuation();
    }
  }

  void scan_name() {
    size_t end = offset_;
    while (end < source_.size() && is_name_character(character_at(source_, end))) {
      end = source_.next_offset(end);
    }
    emit(Token::Kind::name, end - offset_);
  }

  void scan_punctuation() {
    if (std::count(std::begin(long_operators), std::end(long_operators), rest().substr(0, 2)) > 0) {
      emit(Token::Kind::punctuation, 2);
      return;
    }
    const char first = rest().front();
    if (short_operators.find(first) == std::string_view::npos) {
      fail("unexpected character '{}'", rest().substr(0, source_.next_offset(offset_) - offset_));
    }
    open_braces_ += first == '{' ? 1 : first == '}' ? -1 : 0;
    emit(Token::Kind::punctuation, 1);
  }

  const Text& source_;
  size_t offset_ = 0;
  int line_ = 1;
  int open_braces_ = 0;  // inside a dict, "}}" ends no tag
  std::vector<Token> tokens_;
};

}  // namespace

Text normalize_newlines(std::string_view source) {
  Text text(std::string{source});
  text = replace(text, Text("\r\n"), Text("\n"), -1);
  text = replace(text, Text("\r"), Text("\n"), -1);
  return text.part(0, text.size() - (text.view().ends_with('\n') ? 1 : 0));
}

std::vector<Token> tokenize(const Text& source) {
  return Lexer(source).run();
}

}  // namespace burro::jinja
