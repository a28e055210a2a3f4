#include "text/reply/reply_grammar.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "replies.hpp"
#include "text/reply/arguments_grammar.hpp"
#include "text/template/jinja/json.hpp"

namespace burro::reply {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Grammar grammar_of_arguments(std::string_view family, const std::string& schema,
                             bool strict = false) {
  return arguments_grammar(*syntax_of(family).calls,
                           {"f", Schema(jinja::parse_json(schema, "a schema")), strict});
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(ReplyGrammar, TakesEveryFamilysCallsAndNothingElse) {
  for (const Example& example : examples) {
    SCOPED_TRACE(example.family);
    ReplySyntax syntax = syntax_of(example.family, example.reasoning_marker);
    const Grammar grammar = reply_grammar(syntax, true, *syntax.tools, {});
    EXPECT_TRUE(grammar.matches(example.text));
    EXPECT_TRUE(
        grammar.matches(syntax.reasoning_begin + "{<" + syntax.reasoning_cut + example.text));
    EXPECT_FALSE(grammar.matches("No."));
    EXPECT_FALSE(grammar.matches(replaced(example.text, "write", "wrote")));
    EXPECT_FALSE(grammar.matches(replaced(example.text, "3", "3.5x")));
    EXPECT_FALSE(grammar.matches(replaced(example.text, "rue", "ree")));

    syntax.parallel_calls = false;
    EXPECT_FALSE(reply_grammar(syntax, true, *syntax.tools, {}).matches(example.text));
  }
}

TEST(ReplyGrammar, TakesNothingThatTheParserWouldNot) {
  for (const Example& example : examples) {
    ReplySyntax syntax = syntax_of(example.family, example.reasoning_marker);
    syntax.constrained = true;
    const Grammar grammar = reply_grammar(syntax, true, *syntax.tools, {});
    int taken = 0;
    for (size_t at = 0; at < example.text.size(); ++at) {
      for (const char* edit : {"", " ", "\n", "\"", "\\"}) {
        const std::string text = std::string(example.text).replace(at, *edit == 0 ? 1 : 0, edit);
        if (grammar.matches(text)) {
          ++taken;
          const Reply reply = parse(syntax, text);
          EXPECT_TRUE(reply.content.empty() && !reply.calls.empty()) << text << reply;
        }
      }
    }
    EXPECT_GT(taken, 0);
  }
}

TEST(ReplyGrammar, WrapsAnAnswerInItsChannel) {
  const Grammar harmony =
      reply_grammar(syntax_of("gpt-oss", "<|end|>"), true, {}, grammar::literal("yes"));
  EXPECT_TRUE(harmony.matches(
      "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>yes"));
  EXPECT_FALSE(harmony.matches("yes"));
}

TEST(ArgumentsGrammar, KeepsRequiredAndOptionalMembersApart) {
  const Grammar grammar = grammar_of_arguments("LFM2", R"({"required": ["b"], "properties": {
      "a": {"enum": ["x", 1]}, "b": {"type": "integer", "maximum": 9}, "c": {}}})");
  for (const char* text : {"(b=1)", "(a='x', b=1)", "(a=1, b=1, c={'k': [None]})"}) {
    EXPECT_TRUE(grammar.matches(text)) << text;
  }
  for (const char* text : {"()", "(a=1)", "(, b=1)", "(b=10)", "(a='y', b=1)", "(b=1, d=1)"}) {
    EXPECT_FALSE(grammar.matches(text)) << text;
  }
}

TEST(ArgumentsGrammar, FollowsSchemasThatReferToThemselves) {
  const Grammar grammar =
      grammar_of_arguments("Gemma 4", R"({"properties": {"a": {"$ref": "#"}}})");
  const std::string begin = "{a:{a:{a:{a:{a:{a:{a:";
  EXPECT_TRUE(grammar.matches("{a:{a:{}}}"));
  EXPECT_TRUE(grammar.matches(begin + R"({"a": {}}}}}}}}})"));
  EXPECT_FALSE(grammar.matches(begin + R"({"a": 1}}}}}}}})"));
}

TEST(ArgumentsGrammar, RefusesASchemaThatWouldTakeTooLong) {
  std::string schema = R"({"properties": {"a": {})";
  for (int index = 0; index < 900; ++index) {
    schema += fmt::format(R"(, "a{0}": {{"$ref": "#", "title": "{0}"}})", index);
  }
  EXPECT_THAT([&] { grammar_of_arguments("Gemma 4", schema + "}}"); },
              ThrowsMessage<Error>(HasSubstr("too intricate")));
}

TEST(ArgumentsGrammar, EnforcesAStrictSchemaOrRefusesIt) {
  const std::string schema = R"({"properties": {"a": {"type": "string", "maxLength": 2}}})";
  EXPECT_TRUE(grammar_of_arguments("Gemma 4", schema).matches("{a:<|\"|>long<|\"|>}"));
  EXPECT_TRUE(grammar_of_arguments("Gemma 4", schema, true).matches(R"({a:"ok"})"));
  EXPECT_FALSE(grammar_of_arguments("Gemma 4", schema, true).matches(R"({a:"long"})"));
  EXPECT_TRUE(grammar_of_arguments("GLM", schema)
                  .matches("<arg_key>a</arg_key><arg_value>long</arg_value>"));
  EXPECT_THAT([&] { grammar_of_arguments("GLM", schema, true); },
              ThrowsMessage<Error>(HasSubstr("the tool \"f\" at #/properties/a: maxLength")));

  const std::string unique = R"({"properties": {"a": {"type": "array", "uniqueItems": true}}})";
  EXPECT_TRUE(grammar_of_arguments("Hermes", unique).matches(R"({"a": [1, 1]})"));
  EXPECT_THAT([&] { grammar_of_arguments("Hermes", unique, true); },
              ThrowsMessage<Error>(HasSubstr("the tool \"f\"")));
}

}  // namespace
}  // namespace burro::reply
