#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/formatting.hpp"
#include "text/template/jinja/methods.hpp"
#include "text/template/jinja/strings.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

template <auto Function>
Value on_text(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Function(subject.text());
}

template <bool (*Predicate)(char32_t)>
bool consists_of(const Text& text) {
  for (size_t offset = 0; offset < text.size(); offset = text.next_offset(offset)) {
    if (!Predicate(character_at(text, offset))) {
      return false;
    }
  }
  return !text.empty();
}

bool is_ascii(const Text& text) {
  return text.length() == text.size();
}

template <Side Where>
Value strip_method(const Value& subject, const Arguments& arguments) {
  const auto [characters] = arguments.bind({{"chars", None()}});
  return strip(subject.text(), Where, characters);
}

template <Side From>
Value split_method(const Value& subject, const Arguments& arguments) {
  const auto [separator, limit] = arguments.bind({{"sep", None()}, {"maxsplit", -1}});
  return split(subject.text(), separator, limit.integer(), From);
}

Value split_lines_method(const Value& subject, const Arguments& arguments) {
  const auto [keep_ends] = arguments.bind({{"keepends", false}});
  return split_lines(subject.text(), keep_ends.is_true());
}

template <Side From>
Value partition(const Value& subject, const Value& separator) {
  const Sequence parts = split(subject.text(), separator.text(), 1, From);
  if (parts.size() == 2) {
    return Sequence({parts[0], separator, parts[1]}, Sequence::Kind::tuple);
  }
  return From == Side::left ? Sequence({subject, "", ""}, Sequence::Kind::tuple)
                            : Sequence({"", "", subject}, Sequence::Kind::tuple);
}

Value replace_method(const Value& subject, const Arguments& arguments) {
  const auto [old_part, new_part, limit] = arguments.bind({{"old"}, {"new"}, {"count", -1}});
  return replace(subject.text(), old_part.text(), new_part.text(), limit.integer());
}

Value join_with(const Value& subject, const Value& iterable) {
  const Sequence items = items_of(iterable);
  TextBuilder result;
  for (const Value& item : items) {
    result.append(&item != items.begin() ? subject.text() : Text());
    result.append(item.text());
  }
  return result.finish();
}

// The arguments (wanted, start, end) that all searching methods take.
struct Search {
  Value wanted;
  Text window;
  Text skipped;  // what lies before the window

  Search(const Value& subject, const Arguments& arguments) : window(subject.text()) {
    const auto [part, start, end] = arguments.bind({{"sub"}, {"start", None()}, {"end", None()}});
    wanted = part;
    if (!start.is<None>()) {
      skipped = get_slice(subject, None(), start, None()).text();
    }
    if (!start.is<None>() || !end.is<None>()) {
      window = get_slice(subject, start, end, None()).text();
    }
  }
};

bool has_at(Side side, const Text& text, const Text& part) {
  Budget::spend_on_bytes(part.size());
  return side == Side::left ? text.view().starts_with(part.view())
                            : text.view().ends_with(part.view());
}

template <Side Where>
Value has_affix(const Value& subject, const Arguments& arguments) {
  const Search search(subject, arguments);
  const auto matches = [&](const Value& part) { return has_at(Where, search.window, part.text()); };
  const auto* choices = search.wanted.get_if<Sequence>();
  if (choices != nullptr && choices->kind() == Sequence::Kind::tuple) {
    return std::any_of(choices->begin(), choices->end(), matches);
  }
  return matches(search.wanted);
}

template <Side Where>
Value remove_affix(const Value& subject, const Value& affix) {
  const Text& text = subject.text();
  const size_t size = has_at(Where, text, affix.text()) ? affix.text().size() : 0;
  return Where == Side::left ? text.part(size) : text.part(0, text.size() - size);
}

template <Side From>
Value find(const Value& subject, const Arguments& arguments) {
  const Search search(subject, arguments);
  const std::string_view part = search.wanted.text().view();
  const size_t offset =
      From == Side::left ? search.window.find(part) : search.window.find_last(part);
  if (offset == Text::nowhere) {
    return -1;
  }
  return search.skipped.length() + search.window.part(0, offset).length();
}

template <Side From>
Value index(const Value& subject, const Arguments& arguments) {
  Value position = find<From>(subject, arguments);
  if (position.integer() < 0) {
    fail("the substring was not found");
  }
  return position;
}

Value count(const Value& subject, const Arguments& arguments) {
  const Search search(subject, arguments);
  if (search.wanted.text().empty()) {
    return search.window.length() + 1;
  }
  return split(search.window, search.wanted, -1, Side::left).size() - 1;
}

template <Side Where>
Value pad_method(const Value& subject, const Arguments& arguments) {
  const auto [width, fill] = arguments.bind({{"width"}, {"fillchar", " "}});
  return pad(subject.text(), width.integer(), Where, fill.text());
}

Value zero_fill(const Value& subject, const Value& width) {
  const Text& text = subject.text();
  const int64_t sign = text.view().starts_with('-') || text.view().starts_with('+') ? 1 : 0;
  return text.part(0, sign) +
         pad(text.part(sign), std::max(width.integer(), sign) - sign, Side::left, Text("0"));
}

Value format(const Value& subject, const Arguments& arguments) {
  return format_with_braces(subject.text(), arguments);
}

constexpr NamedBuiltin string_methods[] = {
    {"startswith", has_affix<Side::left>},
    {"endswith", has_affix<Side::right>},
    {"split", split_method<Side::left>},
    {"rsplit", split_method<Side::right>},
    {"splitlines", split_lines_method},
    {"partition", with_one_argument<partition<Side::left>>},
    {"rpartition", with_one_argument<partition<Side::right>>},
    {"strip", strip_method<Side::both>},
    {"lstrip", strip_method<Side::left>},
    {"rstrip", strip_method<Side::right>},
    {"removeprefix", with_one_argument<remove_affix<Side::left>>},
    {"removesuffix", with_one_argument<remove_affix<Side::right>>},
    {"replace", replace_method},
    {"join", with_one_argument<join_with>},
    {"format", format},
    {"find", find<Side::left>},
    {"rfind", find<Side::right>},
    {"index", index<Side::left>},
    {"rindex", index<Side::right>},
    {"count", count},
    {"center", pad_method<Side::both>},
    {"ljust", pad_method<Side::right>},
    {"rjust", pad_method<Side::left>},
    {"zfill", with_one_argument<zero_fill>},
    {"lower", on_text<to_lower_case>},
    {"upper", on_text<to_upper_case>},
    {"title", on_text<to_title_case>},
    {"capitalize", on_text<capitalize>},
    {"swapcase", on_text<swap_case>},
    {"islower", on_text<is_lower_case>},
    {"isupper", on_text<is_upper_case>},
    {"isascii", on_text<is_ascii>},
    {"isalnum", on_text<consists_of<is_alphanumeric>>},
    {"isalpha", on_text<consists_of<is_letter>>},
    {"isdecimal", on_text<consists_of<is_decimal>>},
    {"isdigit", on_text<consists_of<is_digit>>},
    {"isnumeric", on_text<consists_of<is_numeric>>},
    {"isspace", on_text<consists_of<is_space>>},
};

}  // namespace

Builtin find_string_method(std::string_view name) {
  return find_builtin(string_methods, name);
}

}  // namespace burro::jinja
