#include "text/template/jinja/strings.hpp"

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

// Takes the characters for which `belongs` holds off one side of `text`, and returns them.
template <class Predicate>
Text take_while(Text& text, Side side, Predicate belongs) {
  const Text whole = text;
  while (!text.empty()) {
    const size_t offset = side == Side::left ? 0 : text.previous_offset(text.size());
    if (!belongs(text.part(offset, text.next_offset(offset)))) {
      break;
    }
    text = side == Side::left ? text.part(text.next_offset(0)) : text.part(0, offset);
  }
  return side == Side::left ? whole.part(0, whole.size() - text.size()) : whole.part(text.size());
}

bool is_blank(const Text& character) {
  return is_space(character_at(character, 0));
}

void split_at_spaces(Text rest, int64_t limit, Side from, SequenceBuilder& parts) {
  for (int64_t count = 0;; ++count) {
    take_while(rest, from, is_blank);
    if (rest.empty()) {
      return;
    }
    if (count == limit) {
      parts.append(rest);
      return;
    }
    parts.append(take_while(rest, from, [](const Text& next) { return !is_blank(next); }));
  }
}

void split_at(Text rest, const Text& separator, int64_t limit, Side from, SequenceBuilder& parts) {
  if (separator.empty()) {
    fail("cannot split at an empty separator");
  }
  const bool forward = from == Side::left;
  for (int64_t count = 0; count != limit; ++count) {
    const size_t offset = forward ? rest.find(separator.view()) : rest.find_last(separator.view());
    if (offset == Text::nowhere) {
      break;
    }
    const Text before = rest.part(0, offset);
    const Text after = rest.part(offset + separator.size());
    parts.append(forward ? before : after);
    rest = forward ? after : before;
  }
  parts.append(rest);
}

}  // namespace

Text strip(const Text& text, Side side, const Value& characters) {
  const Text* chosen = characters.is<None>() ? nullptr : &characters.text();
  const auto is_stripped = [&](const Text& next) {
    return chosen != nullptr ? chosen->find(next.view()) != Text::nowhere : is_blank(next);
  };
  Text rest = text;
  if (side != Side::right) {
    take_while(rest, Side::left, is_stripped);
  }
  if (side != Side::left) {
    take_while(rest, Side::right, is_stripped);
  }
  return rest;
}

Sequence split(const Text& text, const Value& separator, int64_t limit, Side from) {
  SequenceBuilder parts;
  if (separator.is<None>()) {
    split_at_spaces(text, limit, from, parts);
  } else {
    split_at(text, separator.text(), limit, from, parts);
  }
  const Sequence found = parts.finish();
  return from == Side::left ? found : items_of(get_slice(found, None(), None(), -1));
}

Sequence split_lines(const Text& text, bool keep_ends) {
  SequenceBuilder lines;
  size_t start = 0;
  for (size_t offset = 0; offset < text.size();) {
    const bool is_pair = text.view().substr(offset).starts_with("\r\n");
    const size_t next = is_pair ? offset + 2 : text.next_offset(offset);
    if (is_line_break(character_at(text, offset))) {
      lines.append(text.part(start, keep_ends ? next : offset));
      start = next;
    }
    offset = next;
  }
  if (start < text.size()) {
    lines.append(text.part(start));
  }
  return lines.finish();
}

Text replace(const Text& text, const Text& old_part, const Text& new_part, int64_t limit) {
  TextBuilder result;
  size_t done = 0;
  size_t search_from = 0;
  for (int64_t count = 0; count != limit && search_from <= text.size(); ++count) {
    const size_t offset = text.find(old_part.view(), search_from);
    if (offset == Text::nowhere) {
      break;
    }
    result.append(text.part(done, offset));
    result.append(new_part);
    done = offset + old_part.size();
    search_from = old_part.empty() ? text.next_offset(done) : done;
  }
  result.append(text.part(done));
  return result.finish();
}

Text pad(const Text& text, int64_t width, Side side, const Text& fill) {
  if (fill.length() != 1) {
    fail("the fill must be one character");
  }
  const auto length = static_cast<int64_t>(text.length());
  const int64_t margin = std::max(width, length) - length;
  const int64_t centred = margin / 2 + (margin & width & 1);  // Python's way with an odd margin
  const int64_t before = side == Side::both ? centred : side == Side::left ? margin : 0;
  TextBuilder result;
  result.repeat(fill.view(), before);
  result.append(text);
  result.repeat(fill.view(), margin - before);
  return result.finish();
}

}  // namespace burro::jinja
