#include "api/requests/completion_json.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"

namespace burro::testing {
namespace {

Completion read(const std::string& request) {
  Completion completion;
  read_completion(Json::parse(request), completion, UnknownFields::ignore);
  return completion;
}

Completion read_fields(const std::string& fields) {
  return read(R"({"messages": [{"role": "user", "content": "x"}], )" + fields + "}");
}

std::string render(const Completion& completion, const std::string& source) {
  return ChatTemplate({source, "a test"}).render(std::get<ChatRequest>(completion.input));
}

Json messages_of(const std::string& messages) {
  return Json::parse(render(read(R"({"messages": [)" + messages + "]}"), "{{ messages|tojson }}"));
}

std::string prompt_of(const std::string& messages) {
  return render(read(R"({"messages": [)" + messages + "]}"),
                "{% for one in messages %}{{ one.role }}:{{ one.content }};{% endfor %}");
}

TEST(ChatJson, MergesPartsAndTheLeadingSystemMessages) {
  EXPECT_EQ(prompt_of(R"({"role": "system", "content": "a"}, {"role": "developer", "content": "b"},
      {"role": "user", "content": [{"type": "text", "text": "c"}, {"type": "text", "text": "d"}]},
      {"role": "user", "content": "e"}, {"role": "assistant", "content": null})"),
            "system:a\n\nb;user:c\nd\n\ne;assistant:;");
}

TEST(ChatJson, DropsTheBillingBlockWhetherItStandsAloneOrNot) {
  const std::string block = "x-anthropic-billing-header: cc_version=2.1; cch=a5145;";
  for (const Json& content :
       {Json(block + "You are"), Json(block + "\nYou are"), Json::array({block, "You are"})}) {
    EXPECT_EQ(prompt_of(Json{{"role", "system"}, {"content", content}}.dump()), "system:You are;");
  }
}

TEST(ChatJson, KeepsALateSystemMessageInPlaceWithoutATurnOfItsOwn) {
  EXPECT_EQ(prompt_of(R"({"role": "user", "content": "a"}, {"role": "system", "content": "1"},
      {"role": "assistant", "content": "b"}, {"role": "system", "content": "2"},
      {"role": "user", "content": "c"}, {"role": "assistant", "tool_calls": [{"id": "x"}]},
      {"role": "system", "content": "3"}, {"role": "tool", "content": "d"},
      {"role": "system", "content": "4"})"),
            "user:a\n\n<system>\n1\n</system>;assistant:b;user:<system>\n2\n</system>\n\nc;"
            "assistant:;tool:d\n\n<system>\n3\n</system>\n\n<system>\n4\n</system>;");
}

TEST(ChatJson, FindsReasoningUnderEachName) {
  for (const std::string field :
       {R"("reasoning_content": "", "reasoning": "why")", R"("thinking": "why")",
        R"("reasoning_details": [{"text": "why"}])",
        R"("content": [{"type": "thinking", "thinking": "why"}])"}) {
    EXPECT_EQ(messages_of(R"({"role": "assistant", )" + field + "}")[0]["reasoning_content"],
              "why");
  }
}

TEST(ChatJson, GivesCallsAndTheirResultsIdsOfNineCharacters) {
  const Json messages = messages_of(R"(
      {"role": "assistant", "tool_calls": [{"id": "toolu_0123456789"}, {}, {"id": "abcdefghi"}]},
      {"role": "tool", "tool_call_id": "toolu_0123456789"}, {"role": "tool"}, {"role": "tool"})");
  const Json& calls = messages[0]["tool_calls"];
  for (size_t index = 0; index < 3; ++index) {
    EXPECT_EQ(calls[index]["id"].get<std::string>().size(), 9);
    EXPECT_EQ(messages[index + 1]["tool_call_id"], calls[index]["id"]);
  }
  EXPECT_NE(calls[0]["id"], calls[1]["id"]);
  EXPECT_EQ(calls[2]["id"], "abcdefghi");
}

TEST(ChatJson, MapsEachSpellingOfThinking) {
  const std::pair<const char*, const char*> cases[] = {
      {R"("user": "u")", " "},
      {R"("reasoning_effort": "none")", "False "},
      {R"("reasoning_effort": "low")", "True low"},
      {R"("reasoning": {"effort": "high"})", "True high"},
      {R"("reasoning": {"effort": "high", "enabled": false})", "False "},
      {R"("think": false)", "False "},
      {R"("thinking": {"type": "adaptive"})", "True "},
      {R"("think": true, "chat_template_kwargs": {"enable_thinking": false})", "False "},
  };
  for (const auto& [fields, expected] : cases) {
    EXPECT_EQ(render(read_fields(fields), "{{ enable_thinking }} {{ reasoning_effort }}"), expected)
        << fields;
  }
  EXPECT_EQ(read_fields(R"("thinking": {"budget_tokens": 7})").settings.thinking_budget, 7);
  EXPECT_EQ(read_fields(R"("think": false)").settings.thinking_budget, 0);
}

TEST(ChatJson, ContinuesTheLastMessageOnRequest) {
  const Completion completion = read(R"({"continue_final_message": true, "messages":
      [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]})");
  EXPECT_EQ(completion.reply_start, "b");
  EXPECT_EQ(std::get<ChatRequest>(completion.input).messages.size(), 1);
}

TEST(CompletionJson, PassesWhatChangesNothingAndRefusesTheRest) {
  const Completion completion = read_fields(
      R"("new": 1, "mirostat": 0, "typical_p": 1.0, "best_of": 1, "grammar": "", "stop": null,
         "logit_bias": [], "n_probs": 0, "max_tokens": 9, "max_completion_tokens": 8)");
  EXPECT_EQ(completion.settings.max_tokens, 8);
  EXPECT_FALSE(completion.grammar || completion.settings.answer_alternatives);

  const std::pair<const char*, const char*> refused[] = {
      {R"("typical_p": 0.9)", "\"typical_p\" is not supported"},
      {R"("audio": {})", "\"audio\" is not supported"},
      {R"("samplers": ["temperature", "top_k"])", "order"},
      {R"("grammar": "root ::= \"a\"", "json_schema": {})", "only one"},
      {R"("moderation": {"model": "m"})", "\"moderation\" is not supported"},
      {R"("reasoning_budget_message": "Stop.")", "\"reasoning_budget_message\" is not"},
      {R"("tools": [{"type": "custom", "custom": {"name": "a"}}])", "/v1/responses"},
      {R"("tool_choice": {"allowed_tools": {"mode": "any"}})", "allowed_tools.mode"},
      {R"("tool_choice": {"allowed_tools": {"mode": "auto", "tools": [{"function": {"name": "a"}}]}})",
       "not among"},
      {R"("think": 3)", "\"think\" must be"},
      {R"("continue_final_message": true)", "last message"},
  };
  for (const auto& pair : refused) {
    EXPECT_THAT([&] { read_fields(pair.first); }, fails_with(pair.second));
  }
  EXPECT_THAT([] { prompt_of(R"({"role": "user", "content": [{"type": "input_audio"}]})"); },
              fails_with("messages[0].content[0]", "only text"));
  EXPECT_THAT([] { prompt_of(R"({"role": "narrator"})"); }, fails_with("messages[0].role"));
  EXPECT_THAT([] { prompt_of(R"({"role": "assistant", "function_call": {"name": "f"}})"); },
              fails_with("messages[0].function_call", "tool_calls"));
}

TEST(CompletionJson, TurnsOffTheSamplersThatAListLeavesOut) {
  const SamplingSettings sampling =
      read_fields(R"("top_k": 5, "min_p": 0.5, "samplers": ["top_k"])").settings.sampling;
  EXPECT_EQ(sampling.top_k, 5);
  EXPECT_EQ(sampling.min_p, 0);
}

TEST(ChatJson, KeepsARefusalAsTheTextOfItsMessage) {
  EXPECT_EQ(prompt_of(R"({"role": "assistant", "content": null, "refusal": "No."})"),
            "assistant:No.;");
}

TEST(ChatJson, OffersOnlyTheToolsThatAreAllowed) {
  const Completion completion = read_fields(R"(
      "tools": [{"function": {"name": "a"}}, {"function": {"name": "b"}}],
      "tool_choice": {"type": "allowed_tools",
                      "allowed_tools": {"mode": "required", "tools": [{"function": {"name": "b"}}]}})");
  EXPECT_EQ(render(completion, "{% for one in tools %}{{ one.function.name }}{% endfor %}"), "b");
  EXPECT_EQ(completion.tool_choice.kind, ToolChoice::Kind::required);
}

}  // namespace
}  // namespace burro::testing
