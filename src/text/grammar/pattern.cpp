#include "text/grammar/pattern.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "text/grammar/regular.hpp"
#include "text/grammar/scanner.hpp"

namespace burro::grammar {
namespace {

constexpr size_t max_pattern_bytes = 16'384;
constexpr int max_lookaheads = 16;

enum class Form { plain, start, end, ahead, not_ahead, sequence, choice };

// A part of a pattern. It is plain unless it holds an anchor or a lookahead.
struct Piece {
  Form form;
  Grammar text = sequence({});  // what it consumes, whatever it asserts
  std::vector<Piece> parts;
};

Piece joined(Form form, std::vector<Piece> parts) {
  std::vector<Grammar> texts;
  bool is_plain = true;
  for (const Piece& part : parts) {
    texts.push_back(part.text);
    is_plain = is_plain && part.form == Form::plain;
  }
  const Grammar text = form == Form::sequence ? sequence(texts) : choice(texts);
  return is_plain ? Piece{Form::plain, text} : Piece{form, text, std::move(parts)};
}

enum class Position { start, later, unknown };

Position position_after(const Piece& piece, Position before) {
  if (before == Position::later || !piece.text->is_nullable) {
    return Position::later;
  }
  const bool only_asserts = piece.form >= Form::start && piece.form <= Form::not_ahead;
  return only_asserts ? before : Position::unknown;
}

// The piece and then `rest`, which runs to the end of the text, so that assertions can look at it.
Grammar followed_by(const Piece& piece, Position position, Grammar rest) {
  switch (piece.form) {
    case Form::plain:
      return sequence({piece.text, rest});
    case Form::start:
      if (position == Position::unknown) {
        fail("^ after something optional is not supported");
      }
      return position == Position::start ? rest : nothing();
    case Form::end:
      return rest->is_nullable ? sequence({}) : nothing();
    case Form::ahead:
      return intersection(rest, followed_by(piece.parts[0], position, any_text()));
    case Form::not_ahead:
      return difference(rest, followed_by(piece.parts[0], position, any_text()));
    case Form::sequence: {
      std::vector<Position> positions{position};
      for (const Piece& part : piece.parts) {
        positions.push_back(position_after(part, positions.back()));
      }
      for (size_t index = piece.parts.size(); index-- > 0;) {
        rest = followed_by(piece.parts[index], positions[index], rest);
      }
      return rest;
    }
    case Form::choice:
      break;
  }
  std::vector<Grammar> options;
  options.reserve(piece.parts.size());
  for (const Piece& part : piece.parts) {
    options.push_back(followed_by(part, position, rest));
  }
  return choice(std::move(options));
}

// \d, \w or \s: the characters that are in it for both dialects, or all that may be for either.
CharacterSet shorthand(char32_t letter, bool is_generous) {
  const CharacterSet digits('0', '9');
  if (letter == 'd') {
    return is_generous ? digits | CharacterSet(0x660, last_character) : digits;
  }
  if (letter == 'w') {
    const CharacterSet word = digits | CharacterSet({{'A', 'Z'}, {'_', '_'}, {'a', 'z'}});
    return is_generous ? word | CharacterSet(0xAA, last_character) : word;
  }
  const CharacterSet spaces =
      CharacterSet::of(U" \t\n\v\f\r\u00A0\u1680\u2028\u2029\u202F\u205F\u3000") |
      CharacterSet(0x2000, 0x200A);
  return is_generous ? spaces | CharacterSet::of(U"\x1C\x1D\x1E\x1F\x85\uFEFF") : spaces;
}

// Under an odd number of negations it must be generous, to match less in the end.
class PatternParser {
 public:
  explicit PatternParser(std::string_view pattern) : scanner_(pattern) {}

  Piece parse() {
    Piece whole = parse_choice(0, false);
    if (!scanner_.at_end()) {
      fail("a ) has no (");
    }
    return whole;
  }

 private:
  Piece parse_choice(int depth, bool is_generous) {
    if (depth > max_nesting) {
      fail("it is nested deeper than {} levels", max_nesting);
    }
    std::vector<Piece> options;
    do {
      std::vector<Piece> parts;
      while (!scanner_.at_end() && !scanner_.at_any_of("|)")) {
        parts.push_back(with_repetition(parse_element(depth, is_generous)));
      }
      options.push_back(joined(Form::sequence, std::move(parts)));
    } while (scanner_.skip("|"));
    return joined(Form::choice, std::move(options));
  }

  Piece with_repetition(Piece piece) {
    const std::optional<Repetition> count = scanner_.take_repetition();
    if (!count) {
      return piece;
    }
    scanner_.skip("?");  // laziness changes which match is found, but not whether
    if (piece.form == Form::plain) {
      return {Form::plain, repeat(piece.text, count->min, count->max)};
    }
    if (count->min != 0 || count->max != 1) {
      fail("an anchor or a lookahead inside a repetition is not supported");
    }
    return joined(Form::choice, {std::move(piece), {Form::plain}});
  }

  Piece parse_element(int depth, bool is_generous) {
    if (scanner_.skip("(")) {
      Piece group = parse_group(depth + 1, is_generous);
      scanner_.expect(")");
      return group;
    }
    if (scanner_.skip("^") || scanner_.skip("\\A")) {
      return {Form::start};
    }
    if (scanner_.skip("\\Z") || scanner_.skip("\\z")) {
      return {Form::end};
    }
    if (scanner_.skip("$")) {
      const Piece last_break{Form::plain, optional(literal("\n"))};
      return is_generous ? joined(Form::sequence, {last_break, {Form::end}}) : Piece{Form::end};
    }
    if (scanner_.at_any_of("*+?")) {
      fail("there is nothing to repeat before {}", scanner_.next_in_words());
    }
    return {Form::plain, one_of(parse_characters(is_generous) & CharacterSet::unicode())};
  }

  Piece parse_group(int depth, bool is_generous) {
    const bool is_negative = scanner_.skip("?!");
    if (is_negative || scanner_.skip("?=")) {
      if (++lookaheads_ > max_lookaheads) {
        fail("it has more than {} lookaheads", max_lookaheads);
      }
      return {.form = is_negative ? Form::not_ahead : Form::ahead,
              .parts = {parse_choice(depth, is_generous != is_negative)}};
    }
    if (scanner_.skip("?<=") || scanner_.skip("?<!")) {
      fail("lookbehind is not supported");
    }
    if (scanner_.skip("?<") || scanner_.skip("?P<")) {
      scanner_.skip(scanner_.rest().substr(0, scanner_.rest().find('>')));
      scanner_.expect(">");
    } else if (!scanner_.skip("?:") && scanner_.at_any_of("?")) {
      fail("flags and special groups, as in {}, are not supported", scanner_.next_in_words());
    }
    return parse_choice(depth, is_generous);
  }

  CharacterSet parse_characters(bool is_generous) {
    if (scanner_.skip(".")) {
      return CharacterSet::unicode() - CharacterSet::of(is_generous ? U"\n" : U"\n\r\u2028\u2029");
    }
    if (scanner_.skip("[^")) {
      return CharacterSet::unicode() - parse_class(!is_generous);
    }
    return scanner_.skip("[") ? parse_class(is_generous) : parse_member(is_generous);
  }

  CharacterSet parse_class(bool is_generous) {
    const auto is_single = [](const CharacterSet& set) {
      return set.count_in({0, last_character}) == 1;
    };
    std::vector<Range> ranges;
    while (!scanner_.skip("]")) {
      if (scanner_.skip("[:")) {
        fail("POSIX classes such as [:alpha:] are not supported");
      }
      CharacterSet member = parse_member(is_generous);
      if (is_single(member) && !scanner_.rest().starts_with("-]") && scanner_.skip("-")) {
        const CharacterSet last = parse_member(is_generous);
        if (!is_single(last) || last < member) {
          fail("a range of characters has no proper end; put the - last");
        }
        member = {member.ranges()[0].first, last.ranges()[0].first};
      }
      ranges.insert(ranges.end(), member.ranges().begin(), member.ranges().end());
    }
    return CharacterSet(std::move(ranges));
  }

  CharacterSet parse_member(bool is_generous) {
    const bool is_escape = scanner_.skip("\\");
    if (is_escape && scanner_.at_any_of("dws")) {
      return shorthand(scanner_.take(), is_generous);
    }
    if (is_escape && scanner_.at_any_of("DWS")) {
      return CharacterSet::unicode() - shorthand(scanner_.take() - 'A' + 'a', !is_generous);
    }
    const char32_t character = is_escape ? parse_escape() : scanner_.take();
    return {character, character};
  }

  char32_t parse_escape() {
    if (scanner_.skip("u{")) {
      const char32_t code = scanner_.take_hexadecimal(scanner_.rest().find('}'));
      scanner_.expect("}");
      return code;
    }
    if (scanner_.at_any_of("xuU")) {
      return scanner_.take_hexadecimal(2 << std::u32string_view(U"xuU").find(scanner_.take()));
    }
    const char32_t letter = scanner_.take();
    if (const size_t index = std::u32string_view(U"nrtfv").find(letter);
        index != std::u32string_view::npos) {
      return "\n\r\t\f\v"[index];
    }
    if (letter == '0' && !scanner_.at_any_of("01234567")) {
      return 0;
    }
    if (CharacterSet({{'0', '9'}, {'A', 'Z'}, {'a', 'z'}}).contains(letter)) {
      fail("\\{} is not supported", static_cast<char>(letter));
    }
    return letter;
  }

  Scanner scanner_;
  int lookaheads_ = 0;
};

}  // namespace

Grammar parse_pattern(std::string_view pattern) {
  if (pattern.size() > max_pattern_bytes) {
    fail("it is longer than {} bytes", max_pattern_bytes);
  }
  const Piece whole = PatternParser(pattern).parse();
  const Grammar skipped = sequence({one_of(CharacterSet::unicode()), any_text()});
  return choice({followed_by(whole, Position::start, any_text()),
                 sequence({skipped, followed_by(whole, Position::later, any_text())})});
}

}  // namespace burro::grammar
