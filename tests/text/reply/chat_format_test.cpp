#include "text/reply/chat_format.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "replies.hpp"

namespace burro::reply {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;
using Choice = ToolChoice::Kind;

const std::string plain =
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}</>{% endfor %}<assistant>";

const std::string alternating = R"({% for m in messages %}
{% if m.role != loop.cycle('user', 'assistant') %}{{ raise_exception('bad role') }}{% endif %}
{% endfor %})" + plain;

const std::string with_tools = R"({{ tools | tojson }}{% for m in messages %}
<{{ m.role }}>{{ m.content + '' }}{% for call in m.tool_calls %}
<tool_call>{{ call.function.name }}{% for key, value in call.function.arguments.items() %}
<arg_key>{{ key }}</arg_key><arg_value>{{ value }}</arg_value>{% endfor %}</tool_call>{% endfor %}
{% endfor %}<assistant><think>{{ '</think>' if enable_thinking is false }})";

const std::string question = R"({"role": "user", "content": "Q"})";
const std::string tool_result = R"(, {"role": "tool", "content": [{"type": "text", "text": "R"}]})";
const std::string stop_call = "<tool_call>stop</tool_call>";

std::string call(const std::string& arguments) {
  return R"(, {"role": "assistant", "content": null, "tool_calls": [
      {"type": "function", "function": {"name": "write", "arguments": )" +
         arguments + "}}]}";
}

ChatFormat format_of(const std::string& source) {
  return ChatFormat(ChatTemplate({source, "a template"}));
}

ChatRequest request(const std::string& messages, const std::string& tools = example_tools) {
  return parse_chat_request(R"({"messages": [)" + messages + R"(], "tools": )" + tools + "}", "it");
}

TEST(ChatFormat, LeavesARequestWithoutToolsAlone) {
  const FramedChat chat = format_of(plain).frame(request(question, "null"));
  EXPECT_EQ(chat.prompt, "<user>Q</><assistant>");
  EXPECT_FALSE(chat.grammar);
  EXPECT_EQ(parse(chat.syntax, "<think>" + stop_call), (Reply{"", "<think>" + stop_call}));
}

TEST(ChatFormat, TakesATemplateThatAlwaysFails) {
  const ChatFormat format = format_of("{{ raise_exception('never') }}");
  EXPECT_THAT([&] { format.render(request(question)); }, ThrowsMessage<Error>(HasSubstr("never")));
}

TEST(ChatFormat, FindsTheFamilyAndTheOpenedReasoning) {
  const FramedChat chat = format_of(with_tools).frame(request(question));
  EXPECT_FALSE(chat.grammar);
  EXPECT_EQ(parse(chat.syntax, "a" + chat.syntax.reasoning_cut + stop_call),
            (Reply{"a", "", {"stop {}"}}));
}

TEST(ChatFormat, GivesTemplatesTheArgumentsThatTheyExpect) {
  const ChatFormat format = format_of(with_tools);
  for (const std::string& tools : {example_tools, std::string("null")}) {
    EXPECT_THAT(format.render(request(question + call(R"("{\"path\": \"a\"}")"), tools)),
                HasSubstr("<arg_key>path</arg_key><arg_value>a</arg_value>"));
  }
  EXPECT_THAT(format.render(request(question + call(R"("")"))), HasSubstr("write</tool_call>"));
  EXPECT_THAT(format.render(request(question + call(R"("{broken")"))), HasSubstr(">{broken<"));
}

TEST(ChatFormat, SplitsCallsForATemplateThatWritesOnlyOne) {
  const ChatFormat format = format_of(R"({{ tools }}{% for m in messages %}{{ m.content }}
{%- for call in (m.tool_calls or [])[:1] %}[TOOL_CALLS]{{ call.function.name }}[ARGS]
{{- call.function.arguments | tojson }}{% endfor %}{% endfor %})");
  const std::string turn = R"(, {"role": "assistant", "tool_calls": [
      {"id": "a", "function": {"name": "write"}}, {"id": "b", "function": {"name": "stop"}}]},
      {"role": "tool", "tool_call_id": "b", "content": "B"},
      {"role": "tool", "tool_call_id": "a", "content": "A"})";
  EXPECT_THAT(format.render(request(question + turn)),
              EndsWith("Q[TOOL_CALLS]write[ARGS]{}A[TOOL_CALLS]stop[ARGS]{}B"));
}

TEST(ChatFormat, GenericPromptsExtendEachOther) {
  const std::string reply =
      "<tool_call>\n{\"name\": \"write\", \"arguments\": {\"path\": \"a\"}}\n</tool_call>";
  const std::string response = "<tool_response>\nR\n</tool_response>";
  const ChatRequest second =
      request(question + call(R"("{\"path\":\"a\"}")") + tool_result + tool_result);
  const std::string turn = reply + "</><user>" + response + "\n" + response + "</><assistant>";
  for (const std::string& source : {plain, alternating}) {
    const ChatFormat format = format_of(source);
    const FramedChat first = format.frame(request(question));
    EXPECT_THAT(first.prompt, StartsWith(source == plain ? "<system>You can" : "<user>You can"));
    EXPECT_THAT(first.prompt, HasSubstr("Writes a file."));
    EXPECT_THAT(first.prompt, EndsWith("Q</><assistant>"));
    EXPECT_EQ(parse(first.syntax, reply), (Reply{"", "", {R"(write {"path":"a"})"}}));
    EXPECT_EQ(format.render(second), first.prompt + turn);
  }
}

TEST(ChatFormat, KeepsTheUsersSystemMessageFirst) {
  EXPECT_THAT(
      format_of(plain).render(request(R"({"role": "system", "content": "S"}, )" + question)),
      StartsWith("<system>S\n\nYou can"));
}

TEST(ChatFormat, GivesTheSystemMessageToTheUserIfThereIsNoSuchRole) {
  const ChatFormat format = format_of(alternating);
  const std::string system = R"({"role": "system", "content": "S"}, )";
  EXPECT_EQ(format.render(request(system + question, "null")), "<user>S\n\nQ</><assistant>");
  EXPECT_THAT(format.render(request(system + question)), StartsWith("<user>S\n\nYou can"));
  EXPECT_EQ(format.render(
                request(system + R"({"role": "assistant", "content": "A"}, )" + question, "null")),
            "<user>S</><assistant>A</><user>Q</><assistant>");
}

TEST(ChatFormat, JoinsTheUsersTextToAResultOnlyIfTheTemplateInsists) {
  const std::string strict = R"({% for m in messages[1:] %}
{% if m.role == 'user' and messages[loop.index0].role == 'tool' %}{{ raise_exception('no') }}{% endif %}
{% endfor %})" + with_tools;
  const ChatRequest interrupted =
      request(question + call("{}") + R"(, {"role": "tool", "content": "R"}, )" + question);
  EXPECT_THAT(format_of(strict).render(interrupted), HasSubstr("<tool>R\n\n<user>\nQ\n</user>"));
  EXPECT_THAT(format_of(with_tools).render(interrupted), HasSubstr("<tool>R<user>Q"));
}

TEST(ChatFormat, EnforcesTheToolChoiceAfterFreeReasoning) {
  const ChatFormat format = format_of(with_tools);
  const ChatRequest asked = request(question);
  const Grammar required = *format.frame(asked, {Choice::required}).grammar;
  EXPECT_TRUE(required.matches("Hm.</think>" + stop_call + stop_call));
  EXPECT_FALSE(required.matches("Hm.</think>No."));
  EXPECT_FALSE(
      format.frame(asked, {Choice::named, "write"}).grammar->matches("</think>" + stop_call));
  EXPECT_EQ(parse(format.frame(asked, {Choice::none}).syntax, "</think>" + stop_call).content,
            stop_call);

  ChatRequest hasty = asked;
  jinja::DictBuilder variables;
  variables.set("enable_thinking", false);
  hasty.variables = variables.finish();
  const Grammar named = *format.frame(hasty, {Choice::named, "stop"}).grammar;
  EXPECT_TRUE(named.matches(stop_call));
  EXPECT_FALSE(named.matches(stop_call + stop_call));
  EXPECT_FALSE(named.matches("<think></think>" + stop_call));
}

TEST(ChatFormat, AllowsTheAnswerOrACall) {
  const Grammar grammar =
      *format_of(with_tools).frame(request(question), {}, grammar::literal("yes")).grammar;
  EXPECT_TRUE(grammar.matches("Hm.\n</think>\n\nyes"));
  EXPECT_TRUE(grammar.matches("Hm.</think>" + stop_call));
  EXPECT_FALSE(grammar.matches("Hm.</think>no"));
}

TEST(ChatFormat, RefusesChoicesAndToolsThatMakeNoSense) {
  const ChatFormat format = format_of(plain);
  EXPECT_THAT(
      [&] {
        format.frame(request(question), {Choice::named, "read"});
      },
      ThrowsMessage<Error>(HasSubstr("names \"read\"")));
  EXPECT_THAT([&] { format.frame(request(question, "[]"), {Choice::required}); },
              ThrowsMessage<Error>(HasSubstr("has no \"tools\"")));
  EXPECT_THAT([&] { format.frame(request(question, "[{}]")); },
              ThrowsMessage<Error>(HasSubstr("tools[0]")));
}

}  // namespace
}  // namespace burro::reply
