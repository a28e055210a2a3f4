#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/filters.hpp"
#include "text/template/jinja/formatting.hpp"
#include "text/template/jinja/printing.hpp"
#include "text/template/jinja/strings.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

template <auto Function>
Value as_filter(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Function(to_text(subject));
}

Text mark_safe(const Text& text) {
  return text.with_markup(true);
}

Text force_escape(const Text& text) {
  return escape_html(text.with_markup(false));
}

bool separates_words(char32_t code) {
  return is_space(code) || std::u32string_view(U"-({[<").find(code) != std::u32string_view::npos;
}

// Unlike the method of this name, the filter starts no new word after an apostrophe or a digit.
Text title(const Text& text) {
  TextBuilder result;
  for (size_t start = 0; start < text.size();) {
    const size_t second = text.next_offset(start);
    const bool is_word = !separates_words(character_at(text, start));
    size_t end = second;
    while (is_word && end < text.size() && !separates_words(character_at(text, end))) {
      end = text.next_offset(end);
    }
    result.append(to_upper_case(text.part(start, second)));
    result.append(to_lower_case(text.part(second, end)));
    start = end;
  }
  return result.finish();
}

int64_t word_count(const Text& text) {
  int64_t count = 0;
  bool was_in_word = false;
  for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
    const char32_t code = character_at(text, offset);
    const bool in_word = code == '_' || is_alphanumeric(code);
    count += in_word && !was_in_word ? 1 : 0;
    was_in_word = in_word;
  }
  return count;
}

Value trim(const Value& subject, const Arguments& arguments) {
  const auto [characters] = arguments.bind({{"chars", None()}});
  return strip(to_text(subject), Side::both, characters);
}

Value replace_filter(const Value& subject, const Arguments& arguments) {
  const auto [old_part, new_part, limit] = arguments.bind({{"old"}, {"new"}, {"count", None()}});
  return replace(to_text(subject), to_text(old_part), to_text(new_part),
                 limit.is<None>() ? -1 : limit.integer());
}

Value center(const Value& subject, const Arguments& arguments) {
  const auto [width] = arguments.bind({{"width", 80}});
  return pad(to_text(subject), width.integer(), Side::both, Text(" "));
}

Value indent(const Value& subject, const Arguments& arguments) {
  const auto [width, first, blank] =
      arguments.bind({{"width", 4}, {"first", false}, {"blank", false}});
  const Text margin = (width.is<Text>() ? width : multiply(" ", width)).text();
  const Sequence lines = split_lines(subject.text() + Text("\n"), false);
  TextBuilder result;
  for (const Value& line : lines) {
    const bool is_first = &line == lines.begin();
    const bool indented = is_first ? first.is_true() : line.is_true() || blank.is_true();
    result.append(is_first ? "" : "\n");
    result.append(indented ? margin : Text());
    result.append(line.text());
  }
  return result.finish().with_markup(subject.text().is_markup());
}

Value truncate(const Value& subject, const Arguments& arguments) {
  const auto [length, cut_words, end, leeway] =
      arguments.bind({{"length", 255}, {"killwords", false}, {"end", "..."}, {"leeway", 5}});
  const int64_t kept = subtract(length, length_of(end)).integer();
  if (kept < 0 || leeway.integer() < 0) {
    fail("truncate needs a length that holds its ending, and a leeway of at least 0");
  }
  if (length_of(subject) <= add(length, leeway).integer()) {
    return subject;
  }
  const Text start = subject.text().part(0, subject.text().offset_of(kept));
  return add(cut_words.is_true() ? start : start.part(0, start.find_last(" ")), end);
}

Value format_filter(const Value& subject, const Arguments& arguments) {
  if (arguments.named.empty()) {
    return format_with_percents(to_text(subject), arguments.positional_as_tuple());
  }
  if (!arguments.positional.empty()) {
    fail("format takes positional or named arguments, not both");
  }
  return format_with_percents(to_text(subject), arguments.named_as_dict());
}

constexpr NamedBuiltin text_filters[] = {
    {"capitalize", as_filter<capitalize>},
    {"center", center},
    {"e", without_arguments<escape_html>},
    {"escape", without_arguments<escape_html>},
    {"forceescape", as_filter<force_escape>},
    {"format", format_filter},
    {"indent", indent},
    {"lower", as_filter<to_lower_case>},
    {"replace", replace_filter},
    {"safe", as_filter<mark_safe>},
    {"string", without_arguments<to_text>},
    {"title", as_filter<title>},
    {"trim", trim},
    {"truncate", truncate},
    {"upper", as_filter<to_upper_case>},
    {"wordcount", as_filter<word_count>},
};

}  // namespace

Builtin find_text_filter(std::string_view name) {
  return find_builtin(text_filters, name);
}

}  // namespace burro::jinja
