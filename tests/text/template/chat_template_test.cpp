#include "text/template/chat_template.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "support/errors.hpp"

namespace burro {
namespace {

using testing::fails_with;

constexpr std::string_view turns = R"({"messages": [{"role": "user", "content": "Hi"}])";

std::string render(const std::string& source, std::string_view json) {
  return ChatTemplate({source, "test.jinja"}, {{"bos_token", "<s>"}})
      .render(parse_chat_request(json, "request.json"));
}

std::string with_fields(std::string_view fields) {
  return fmt::format("{}, {}}}", turns, fields);
}

void expect_refusal(std::string_view json, std::string_view reason) {
  EXPECT_THAT([&] { parse_chat_request(json, "request.json"); },
              fails_with("request.json", reason));
}

TEST(ChatTemplate, PassesWhatTransformersPasses) {
  const std::string source =
      "{{ [bos_token, eos_token, tools, documents, add_generation_prompt] }}";
  EXPECT_EQ(render(source, with_fields(R"("model": "any", "tools": null)")),
            "['<s>', Undefined, None, None, True]");
  EXPECT_EQ(render(source, with_fields(R"("tools": [], "documents": [{}],
      "add_generation_prompt": false, "chat_template_kwargs": {"bos_token": 1})")),
            "[1, Undefined, [], [{}], False]");
}

TEST(ChatTemplate, DropsNullFieldsAndOffersReasoningUnderEveryName) {
  EXPECT_EQ(render("{{ messages }}",
                   R"({"messages": [{"role": "assistant", "content": null, "reasoning": "r"}]})"),
            "[{'thinking': 'r', 'role': 'assistant', 'reasoning': 'r', 'reasoning_content': 'r'}]");
}

TEST(ChatTemplate, KeepsTheOrderOfKeysAndTheKindsOfNumbers) {
  const std::string tools = R"([{"z": 1, "a": 1.0, "big": 18446744073709551616, "e": 1e-07}])";
  EXPECT_EQ(render("{{ tools | tojson }}", with_fields(R"("tools": )" + tools)), tools);
}

TEST(ChatTemplate, NeverEvaluatesMessages) {
  const ChatMessage messages[] = {{"user", "{{ 7 * 7 }}{% if %}\r\n\xFF"}};
  const ChatTemplate chat({"{{ messages[0].role }}: {{ messages[0].content | trim }}", "test"});
  EXPECT_EQ(chat.render(make_chat_request(messages)), "user: " + messages[0].content);
}

TEST(ChatTemplate, AnyLineEndingsGiveTheSamePrompt) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string source =
        fmt::format("{{% if 1 %}}{0}a{0}{{{{ '{0}' }}}}{{% endif %}}{0}", end);
    EXPECT_EQ(render(source, with_fields(R"("n": 1)")), "a\n\n");
  }
}

TEST(ChatTemplate, ShowsTheDate) {
  EXPECT_THAT(render("{{ strftime_now('%Y-%m-%d %b %-d%z 100%%') }}", with_fields(R"("n": 1)")),
              ::testing::MatchesRegex("2[0-9]{3}-[01][0-9]-[0-3][0-9] [A-Z][a-z]{2} [0-9]+ 100%"));
}

// Copying the growing string or list at each turn would run into the limit on steps.
TEST(ChatTemplate, RendersALongConversationInLinearTime) {
  const std::vector<ChatMessage> messages(50'000, {"user", std::string(100, 'a')});
  const ChatTemplate chat(
      {"{% set ns = namespace(text='', seen=[]) %}{% for message in messages %}"
       "{% set ns.text = ns.text + message.content ~ messages[loop.index0:][0].role %}"
       "{% set ns.seen = ns.seen + [message] %}{% endfor %}{{ ns.text }}{{ ns.seen | length }}",
       "test"});
  const std::string prompt = chat.render(make_chat_request(messages));
  EXPECT_EQ(prompt.size(), messages.size() * 104 + 5);
  EXPECT_TRUE(prompt.ends_with("aauser50000"));
}

TEST(ChatTemplate, ThreadsShareATemplateAndARequest) {
  const ChatTemplate chat({"{% for i in range(999) %}{{ messages[0].role ~ i }}{% endfor %}", "t"});
  const ChatRequest request = parse_chat_request(with_fields(R"("n": 1)"), "request.json");
  std::string other;
  std::thread thread([&] { other = chat.render(request); });
  const std::string own = chat.render(request);
  thread.join();
  EXPECT_EQ(own, other);
  EXPECT_TRUE(own.ends_with("user998"));
}

TEST(ChatRequest, NamesWhatIsWrong) {
  expect_refusal("", "line 1");
  expect_refusal("{\n\"messages\": [,]}", "line 2");
  expect_refusal(std::string(100'000, '['), "nests deeper");
  expect_refusal(R"({"messages": [1,]})", "remove the comma");
  expect_refusal("```json", "remove the code fence");
  expect_refusal("[]", "expected an object");
  expect_refusal("{}", "at least one message");
  expect_refusal(R"({"messages": "Hi"})", "\"messages\" must be a list");
  expect_refusal(R"({"messages": [{"role": "user"}, 1]})", "messages[1] must be an object");
  expect_refusal(R"({"messages": [{"content": "Hi"}]})", "messages[0] needs a \"role\"");
  expect_refusal(with_fields(R"("tools": {})"), "\"tools\" must be a list");
  expect_refusal(with_fields(R"("add_generation_prompt": "no")"), "true or false");
  expect_refusal(with_fields(R"("continue_final_message": true)"), "'continue_final_message'");
  expect_refusal(with_fields(R"("chat_template_kwargs": {"tools": []})"), "cannot set \"tools\"");
}

}  // namespace
}  // namespace burro
