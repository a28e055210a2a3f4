#include "text/grammar/matcher.hpp"

#include <cmath>
#include <random>
#include <set>
#include <string>
#include <thread>

#include "base/utf8.hpp"
#include "support/errors.hpp"
#include "text/grammar/automaton.hpp"
#include "text/tokenizer/description.hpp"
#include "texts.hpp"

namespace burro::testing {
namespace {

using namespace grammar;
using Spellings = std::set<std::string>;
using Tokens = std::vector<Token>;

constexpr Token eos = 0;
constexpr Token tool = 1;

// Every byte, and longer tokens that cross quotes, characters and the length of a slice.
Tokenizer make_tokenizer(bool prefixes_space) {
  std::vector<std::string> spellings{"</s>", "<|tool|>"};
  for (int byte = 0; byte < 256; ++byte) {
    spellings.emplace_back(1, static_cast<char>(byte));
  }
  spellings.insert(spellings.end(), {"ab",
                                     "abc",
                                     " ab",
                                     " abc.",
                                     "name",
                                     " name",
                                     "{\"",
                                     "\":",
                                     "\",",
                                     "\"}",
                                     "a\"",
                                     "\\n",
                                     "é",
                                     "aé",
                                     "日本",
                                     "a\xE6",
                                     "\xE6\x97",
                                     "\x97\xA5",
                                     "\xA5\"",
                                     "\xA9\xC3",
                                     "12",
                                     "\n ",
                                     std::string(24, 'a'),
                                     std::string(25, 'a'),
                                     " " + std::string(30, 'b')});
  std::vector kinds(spellings.size(), tokenizer::TokenKind::normal);
  kinds[eos] = kinds[tool] = tokenizer::TokenKind::control;
  tokenizer::Description description{.vocabulary = {spellings, kinds, "test"},
                                     .added = {{eos}, {tool}},
                                     .model = tokenizer::LongestMatchSettings{},
                                     .special = {.eos = eos}};
  if (prefixes_space) {
    description.normalizers.emplace_back(tokenizer::Prepend{" "});
  }
  return Tokenizer(std::move(description));
}

class Matcher : public ::testing::Test {
 protected:
  GrammarMatcher after(const Grammar& language, const Tokens& tokens) const {
    GrammarMatcher matcher(language, vocabulary);
    for (const Token token : tokens) {
      matcher.accept(token);
    }
    return matcher;
  }

  Tokens encode(std::string_view text) const { return words.encode(text); }

  Tokens allowed(GrammarMatcher& matcher) const {
    std::vector<float> logits(words.size() + 100, 1.5F);
    matcher.restrict(logits);
    Tokens tokens;
    for (Token token = 0; token < std::ssize(logits); ++token) {
      if (logits[token] == 1.5F) {
        tokens.push_back(token);
      } else {
        EXPECT_EQ(logits[token], -INFINITY);
      }
    }
    return tokens;
  }

  Spellings allowed_after(const Grammar& language, std::string_view text) const {
    GrammarMatcher matcher = after(language, encode(text));
    Spellings spellings;
    for (const Token token : allowed(matcher)) {
      spellings.insert(words.bytes(token));
    }
    return spellings;
  }

  // Found by trying each token.
  Tokens acceptable(const Grammar& language, const Tokens& before) const {
    Tokens tokens;
    GrammarMatcher matcher = after(language, before);
    for (Token token = 0; token <= words.size(); ++token) {
      try {
        matcher.accept(token);
      } catch (const Error&) {
        continue;
      }
      tokens.push_back(token);
      matcher = after(language, before);
    }
    return tokens;
  }

  // Prefers the longer tokens, which come last.
  std::string random_answer(const Grammar& language, std::mt19937& random,
                            bool checks_masks) const {
    GrammarMatcher matcher(language, vocabulary);
    Tokens answer;
    std::string text;
    while (!matcher.is_finished()) {
      const Tokens tokens = allowed(matcher);
      if (checks_masks) {
        EXPECT_EQ(tokens, acceptable(language, answer)) << text;
      }
      const size_t choices =
          random() % 2 == 0 ? tokens.size() : std::min<size_t>(tokens.size(), 20);
      answer.push_back(tokens[tokens.size() - 1 - random() % choices]);
      matcher.accept(answer.back());
      text += answer.back() == eos ? "" : words.bytes(answer.back());
    }
    return text;
  }

  Tokenizer words = make_tokenizer(false);
  std::shared_ptr<const GrammarVocabulary> vocabulary = std::make_shared<GrammarVocabulary>(words);
};

TEST_F(Matcher, WhitespaceDoesNotMultiplyTheWorkForOptionalProperties) {
  std::string schema = R"({"type": "object", "properties": {"name": {})";
  for (int index = 0; index < 20'000; ++index) {
    schema += fmt::format(R"(, "{}": true)", index);
  }
  const Grammar language = json_schema_grammar(schema + "}}", "schema");
  grammar::Automaton automaton;
  State state = automaton.start(language);
  for (const char letter : "{\n" + std::string(40, ' ') + "\"19999\"") {
    state = automaton.row(state).next(letter);
    ASSERT_NE(state, dead);
  }
}

TEST_F(Matcher, MasksAreExactlyTheAcceptableTokens) {
  std::mt19937 random(1);
  for (const char* schema :
       {R"({"maxLength": 24})", R"({"minLength": 3, "maxLength": 31})",
        R"({"pattern": "^[a-z]+( [a-z]+)*$", "maxLength": 34})",
        R"({"pattern": "ab|日", "maxLength": 6})", R"({"pattern": "^[a-z]{2,5}[a-m]{2}$"})",
        R"({"properties": {"name": {"maximum": 12}}, "additionalProperties": {"const": "é"},
            "propertyNames": {"maxLength": 5}, "maxProperties": 2, "minProperties": 1})"}) {
    const Grammar language = json_schema_grammar(schema, "schema");
    for (int round = 0; round < 30; ++round) {
      const std::string text = random_answer(language, random, round < 2);
      EXPECT_TRUE(utf8::is_valid(text) && language.matches(text)) << text;
    }
  }
}

TEST_F(Matcher, EndsOnlyWhenComplete) {
  const Grammar language = parse_gbnf(R"(root ::= "ab" "c"?)", "grammar");
  EXPECT_EQ(allowed_after(language, ""), (Spellings{"a", "ab", "abc"}));
  EXPECT_EQ(allowed_after(language, "ab"), (Spellings{"c", "</s>"}));
  EXPECT_EQ(allowed_after(language, "abc"), Spellings{"</s>"});
  EXPECT_FALSE(after(language, encode("ab")).is_finished());
  EXPECT_TRUE(after(language, encode("abc")).is_finished());
  EXPECT_TRUE(after(language, encode("ab</s>")).is_finished());
  EXPECT_THAT([&] { after(language, encode("a</s>")); }, fails_with("does not allow", "</s>"));
}

TEST_F(Matcher, FollowsACharacterAcrossTokens) {
  const Grammar language = optional(literal("日\""));
  EXPECT_EQ(allowed_after(language, ""), (Spellings{"\xE6", "\xE6\x97", "</s>"}));
  EXPECT_EQ(allowed_after(language, "\xE6"), (Spellings{"\x97", "\x97\xA5"}));
  EXPECT_EQ(allowed_after(language, "\xE6\x97"), (Spellings{"\xA5", "\xA5\""}));
}

TEST_F(Matcher, OnlyMarkersAdmitControlTokens) {
  EXPECT_EQ(allowed_after(literal("<|tool|>"), ""), Spellings{"<"});
  EXPECT_EQ(allowed_after(marker("<|tool|>a"), ""), (Spellings{"<", "<|tool|>"}));
  EXPECT_EQ(allowed_after(parse_gbnf("root ::= </s> .", "grammar"), ""), (Spellings{"<", "</s>"}));
  EXPECT_FALSE(allowed_after(json_grammar(), "{\"").contains("<|tool|>"));
  EXPECT_FALSE(allowed_after(text_until("<|tool|>"), "ab").contains("</s>"));
  EXPECT_TRUE(after(text_until("<|tool|>"), encode("a<|t<|tool|>")).is_finished());
}

TEST_F(Matcher, AvoidsWaysThatCannotEnd) {
  const char* rules = "root ::= \"x\" trap | \"y\"\ntrap ::= \"z\" trap";
  EXPECT_EQ(allowed_after(parse_gbnf(rules, "grammar"), ""), Spellings{"y"});
  const char* schema = R"({"pattern": "^(xxx|yy|zzzz)+$", "minLength": 3, "maxLength": 3})";
  EXPECT_EQ(allowed_after(json_schema_grammar(schema, "schema"), "\""), Spellings{"x"});
}

TEST_F(Matcher, ForcesTextButForAnOpenLastToken) {
  const Grammar open = sequence({literal("name\":"), json_grammar(), marker("<|tool|></s>")});
  EXPECT_EQ(after(open, {}).forced_tokens(), encode("name\":"));
  EXPECT_EQ(after(open, encode("name\":{")).forced_tokens(), Tokens{});
  EXPECT_EQ(after(open, encode("name\":{}")).forced_tokens(), Tokens{tool});
  EXPECT_EQ(after(literal("name abc"), {}).forced_tokens(), encode("name abc"));
  EXPECT_EQ(after(literal("ab<|tool|>"), {}).forced_tokens().size(), 9U);

  const auto prefixing = std::make_shared<GrammarVocabulary>(make_tokenizer(true));
  EXPECT_EQ(GrammarMatcher(literal("name ab"), prefixing).forced_tokens(), encode("name ab"));
}

TEST_F(Matcher, KeepsItsPlaceInALongAnswer) {
  constexpr int length = 50'000;
  const Grammar language = json_schema_grammar(R"({"items": {"maxLength": 50000}})", "schema");
  GrammarMatcher matcher = after(language, encode("[\""));
  const Tokens at_first = allowed(matcher);
  for (int index = 0; index < length; index += 2) {
    if (index % 1000 == 0) {
      ASSERT_EQ(allowed(matcher), at_first);
    }
    matcher.accept(encode("ab")[0]);
  }
  EXPECT_EQ(allowed(matcher), encode("\"\","));
}

TEST_F(Matcher, ThreadsShareTheVocabulary) {
  const auto answer_many = [&] {
    std::mt19937 random(2);
    for (char last = 'A'; last <= 'Z'; ++last) {
      const Grammar language = parse_gbnf(fmt::format("root ::= [a-zA-{}]{{9}}", last), "grammar");
      EXPECT_EQ(random_answer(language, random, false).size(), 9U);
    }
  };
  std::thread other(answer_many);
  answer_many();
  other.join();
}

}  // namespace
}  // namespace burro::testing
