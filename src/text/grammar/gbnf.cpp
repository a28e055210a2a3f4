#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "base/utf8.hpp"
#include "text/grammar/expression.hpp"
#include "text/grammar/scanner.hpp"

namespace burro {
namespace grammar {
namespace {

constexpr size_t max_gbnf_bytes = size_t{4} << 20;
constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";

struct Rule {
  Grammar grammar;
  bool is_defined = false;
  Scanner place;  // of its definition, or else of its first use
};

using RuleTable = std::map<std::string_view, Rule>;

// The expressions on some way that comes back to its start without reading a character.
std::vector<const Expression*> find_left_recursion(const Grammar& root) {
  std::vector<const Expression*> starts{root.get()};
  std::unordered_map<const Expression*, size_t> parts_seen;
  std::unordered_map<const Expression*, bool> is_on_path;
  std::vector<const Expression*> path;
  while (!starts.empty() || !path.empty()) {
    const Expression* next = nullptr;
    if (path.empty()) {
      next = starts.back();
      starts.pop_back();
    } else if (const Expression* whole = path.back(); parts_seen[whole] < whole->parts.size()) {
      next = whole->parts[parts_seen[whole]++].get();
      if (whole->kind == Expression::Kind::sequence && !next->is_nullable) {
        while (parts_seen[whole] < whole->parts.size()) {
          starts.push_back(whole->parts[parts_seen[whole]++].get());
        }
      }
    } else {
      is_on_path[whole] = false;
      path.pop_back();
      continue;
    }
    const auto [entry, is_new] = is_on_path.try_emplace(next, true);
    if (is_new) {
      path.push_back(next);
    } else if (entry->second) {
      return {std::find(path.begin(), path.end(), next), path.end()};
    }
  }
  return {};
}

class GbnfParser {
 public:
  explicit GbnfParser(std::string_view text) : scanner_(text) {}

  int64_t line() const { return scanner_.line(); }

  Grammar parse() {
    for (skip_blanks(); !scanner_.at_end(); skip_blanks()) {
      parse_rule();
    }
    for (const auto& [name, rule] : table_) {
      if (!rule.is_defined) {
        reject(name, "is not defined");
      }
    }
    if (!table_.contains("root")) {
      fail("there is no rule 'root'; add one, such as root ::= \"yes\" | \"no\"");
    }
    Grammar root = rules_.finish(table_.at("root").grammar);
    std::vector<const Expression*> cycle = find_left_recursion(root);
    std::sort(cycle.begin(), cycle.end());
    for (const auto& [name, rule] : table_) {
      if (std::binary_search(cycle.begin(), cycle.end(), rule.grammar.get())) {
        reject(name, "is left-recursive; write a ::= a x | y as a ::= y x*");
      }
    }
    if (!root->is_possible) {
      reject("root", "matches no text; give each recursion a way out");
    }
    return root;
  }

 private:
  [[noreturn]] void reject(std::string_view name, std::string_view reason) {
    scanner_ = table_.at(name).place;
    fail("the rule '{}' {}", name, reason);
  }

  Rule& rule_named(std::string_view name) {
    if (!table_.contains(name)) {
      table_.emplace(name, Rule{rules_.declare(), false, scanner_});
    }
    return table_.at(name);
  }

  void skip_blanks() {
    scanner_.take_while_any_of(" \t\r\n");
    while (scanner_.skip("#")) {
      scanner_.skip(scanner_.rest().substr(0, scanner_.rest().find_first_of("\r\n")));
      scanner_.take_while_any_of(" \t\r\n");
    }
  }

  // A rule runs up to the next "name ::=", so it may be laid out freely.
  bool at_next_rule() const {
    Scanner ahead = scanner_;
    ahead.take_while_any_of(name_letters);
    ahead.take_while_any_of(" \t");
    return ahead.skip("::=");
  }

  void parse_rule() {
    const std::string_view name = scanner_.take_while_any_of(name_letters);
    if (name.empty()) {
      fail("expected the name of a rule at {}", scanner_.next_in_words());
    }
    Rule& rule = rule_named(name);
    if (std::exchange(rule.is_defined, true)) {
      fail("the rule '{}' is defined twice; join the definitions with |", name);
    }
    rule.place = scanner_;
    scanner_.take_while_any_of(" \t");
    scanner_.expect("::=");
    Rules::define(rule.grammar, parse_choice(0));
  }

  Grammar parse_choice(int depth) {
    std::vector<Grammar> options;
    do {
      std::vector<Grammar> parts;
      skip_blanks();
      while (!scanner_.at_end() && !scanner_.at_any_of("|)") && !at_next_rule()) {
        parts.push_back(parse_repeated(depth));
      }
      options.push_back(sequence(std::move(parts)));
    } while (scanner_.skip("|"));
    return choice(std::move(options));
  }

  static int deeper(int depth) {
    if (depth == max_nesting) {
      fail("it is nested deeper than {} levels; split it into rules", max_nesting);
    }
    return depth + 1;
  }

  Grammar parse_repeated(int depth) {
    Grammar part = parse_element(depth);
    skip_blanks();
    while (const std::optional<Repetition> count = scanner_.take_repetition(" \t")) {
      depth = deeper(depth);
      part = repeat(part, count->min, count->max);
      skip_blanks();
    }
    return part;
  }

  Grammar parse_element(int depth) {
    if (scanner_.skip("(")) {
      Grammar group = parse_choice(deeper(depth));
      scanner_.expect(")");
      return group;
    }
    if (scanner_.skip("\"")) {
      return parse_text();
    }
    if (scanner_.skip("[")) {
      return parse_class();
    }
    if (scanner_.skip(".")) {
      return one_of(CharacterSet::unicode());
    }
    if (scanner_.at_any_of("<!")) {
      return parse_token();
    }
    const std::string_view name = scanner_.take_while_any_of(name_letters);
    if (name.empty()) {
      fail("expected a \"text\", a [class], a (group) or a rule at {}", scanner_.next_in_words());
    }
    return rule_named(name).grammar;
  }

  Grammar parse_text() {
    std::string text;
    while (!scanner_.skip("\"")) {
      utf8::append(text, parse_character());
    }
    return literal(text);
  }

  Grammar parse_class() {
    const bool is_negated = scanner_.skip("^");
    std::vector<Range> ranges;
    while (!scanner_.skip("]")) {
      const char32_t first = parse_character();
      const bool is_range = !scanner_.rest().starts_with("-]") && scanner_.skip("-");
      ranges.push_back({first, is_range ? parse_character() : first});
      if (ranges.back().last < first) {
        fail("a range of characters runs backwards; swap its ends or put the - last");
      }
    }
    const CharacterSet listed(std::move(ranges));
    return one_of(is_negated ? CharacterSet::unicode() - listed : CharacterSet::unicode() & listed);
  }

  Grammar parse_token() {
    if (scanner_.skip("!") || scanner_.skip("<[")) {
      fail("tokens by number and negated tokens are not supported; spell the token, as in <think>");
    }
    const std::string_view rest = scanner_.rest();
    const std::string_view spelling = rest.substr(0, rest.find_first_of(">\n"));
    scanner_.skip(spelling);
    scanner_.expect(">");
    return marker(rest.substr(0, spelling.size() + 1));
  }

  char32_t parse_character() {
    if (scanner_.at_any_of("\r\n")) {
      fail("a quote or bracket is not closed on its line; write a line break as \\n");
    }
    if (!scanner_.skip("\\")) {
      return scanner_.take();
    }
    if (scanner_.at_any_of("\\\"[]-^/'")) {
      return scanner_.take();
    }
    if (scanner_.at_any_of("nrt")) {
      return "\n\r\t"[std::u32string_view(U"nrt").find(scanner_.take())];
    }
    if (scanner_.at_any_of("xuU")) {
      return scanner_.take_hexadecimal(2 << std::u32string_view(U"xuU").find(scanner_.take()));
    }
    fail("unknown escape before {}; write a backslash as \\\\", scanner_.next_in_words());
  }

  Scanner scanner_;
  Rules rules_;
  RuleTable table_;
};

}  // namespace
}  // namespace grammar

Grammar parse_gbnf(std::string_view text, std::string_view origin) {
  if (text.size() > grammar::max_gbnf_bytes) {
    fail("{} is larger than the limit of {} bytes", origin, grammar::max_gbnf_bytes);
  }
  const std::string decoded = decode_text(std::string(text));
  grammar::GbnfParser parser(decoded);
  try {
    return parser.parse();
  } catch (const Error& error) {
    fail("{}: line {}: {}", origin, parser.line(), error.what());
  }
}

}  // namespace burro
