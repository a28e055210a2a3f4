#include <string>

#include "support/errors.hpp"
#include "texts.hpp"

namespace burro::testing {
namespace {

Grammar gbnf(std::string_view text) {
  return parse_gbnf(text, "g.gbnf");
}

void expect_gbnf_refusal(const std::string& text, std::string_view message) {
  EXPECT_THAT([&] { gbnf(text); }, fails_with("g.gbnf: line ", message)) << text.substr(0, 80);
}

TEST(Gbnf, ReadsTextsClassesAndEscapes) {
  expect_language(gbnf(R"(root ::= "a\"\n\x41\u00e9" [^\]b-d] [ぁ-ゟ+-] .)"),
                  {"a\"\nAéeひ😀", "a\"\nAé\n-."}, {"a\"\nAécひx", "a\"\nAé]ひx", "a\"\nAée,x"});
}

TEST(Gbnf, CountsRepetitions) {
  expect_language(gbnf(R"(root ::= "a"{2} "b"{1,} "c"{ 1, 2 } "d"? ("e" | "f")* "g"{0})"),
                  {"aabc", "aabbbccdefe"}, {"abc", "aac", "aabccc", "aabcdd", "aabcg"});
  const Grammar many = gbnf(R"(root ::= [ab]{100000,100001} ("c"?){1000000000})");
  expect_language(many, {std::string(100'001, 'a') + "cc"},
                  {std::string(99'999, 'a'), std::string(100'002, 'a')});
}

TEST(Gbnf, TakesAnyLayout) {
  for (const char* text :
       {"root ::= yes | \"no\"\nyes ::= \"yes\"",
        "\xEF\xBB\xBF# hi\r\n\r\nyes ::= \"yes\" # ok\r\nroot ::= yes |\r\n \"no\"\r\n",
        "root ::=\n  yes\n  | \"no\"\n\n yes::=(\n\"y\" \"es\"\n)"}) {
    expect_language(gbnf(text), {"yes", "no"}, {"", "yesno"});
  }
}

TEST(Gbnf, FollowsDeepAndAmbiguousNesting) {
  const Grammar sum = gbnf(R"x(root ::= term "+" root | term
                               term ::= "(" root ")" | [0-9])x");
  const std::string nested = std::string(5000, '(') + "1+2" + std::string(5000, ')');
  expect_language(sum, {nested, "(1+(2))+3"}, {nested + ")", nested.substr(1), "1+"});
}

TEST(Gbnf, NamesTheLineAndTheMistake) {
  expect_gbnf_refusal("", "no rule 'root'");
  expect_gbnf_refusal("root ::= \"a\"\n  item\n", "2: the rule 'item' is not defined");
  expect_gbnf_refusal("root ::= \"a\"\nroot ::= \"b\"", "2: the rule 'root' is defined twice");
  expect_gbnf_refusal("root = \"a\"", "expected '::='");
  expect_gbnf_refusal("root ::= \"a\nb ::= \"c\"", "1: a quote or bracket is not closed");
  expect_gbnf_refusal("root ::= (\"a\"", "expected ')'");
  expect_gbnf_refusal(R"(root ::= [\d])", "unknown escape");
  expect_gbnf_refusal("root ::= [z-a]", "backwards");
  expect_gbnf_refusal("root ::= \"a\"{3,2}", "smaller count");
  expect_gbnf_refusal("root ::= \"a\"{99999999999}", "too large");
  expect_gbnf_refusal("root ::= \"\xFF\"", "UTF-8");
  expect_gbnf_refusal("root ::= !<think>", "negated tokens");
  expect_gbnf_refusal("root ::= " + std::string(100'000, '('), "nested deeper");
  expect_gbnf_refusal("root ::= ." + std::string(100'000, '*'), "nested deeper");
}

TEST(Gbnf, RefusesEndlessRecursion) {
  expect_gbnf_refusal("root ::= \"x\" sum\nsum ::= sum \"+\" | \"1\"",
                      "2: the rule 'sum' is left-rec");
  expect_gbnf_refusal("root ::= gap root \"a\" | \"b\"\ngap ::= \" \"*",
                      "'root' is left-recursive");
  expect_gbnf_refusal("root ::= \"a\" root", "matches no text");
}

TEST(Combinators, JoinGrammars) {
  using namespace grammar;
  const Grammar call =
      sequence({text_until("aab"), whitespace(), choice({json_grammar(), literal("-")}),
                repeat(marker("<e>"), 1, 2), optional(literal("."))});
  expect_language(call, {"aab-<e>", "é aaab\n\n  {\"a\": [1]}<e><e>."},
                  {"aab aab-<e>", "aab  -<e>", "aab-", "aab[]<e>", "aab-<e><e><e>"});
}

}  // namespace
}  // namespace burro::testing
