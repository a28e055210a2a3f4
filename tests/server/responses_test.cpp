#include <fmt/core.h>

#include "fixture.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* responses_route = "/v1/responses";

constexpr const char* namespaced_lamp_call = R"({
    "tools": [{"type": "web_search"}, {"type": "namespace", "name": "mcp__home", "tools": [
      {"type": "function", "name": "lamp", "parameters": {"type": "object", "required": ["colour"],
       "properties": {"colour": {"const": "ultramarine"}}, "additionalProperties": false}}]}],
    "tool_choice": "required", "parallel_tool_calls": false, "max_output_tokens": 500})";

Json response_request(const std::string& fields = "{}") {
  Json request = Json::parse(
      R"({"model": "gpt-5-codex", "input": "Why?", "max_output_tokens": 8, "temperature": 0})");
  request.update(Json::parse(fields));
  return request;
}

// Without repetitions.
std::vector<std::string> types_of(const std::vector<Json>& events) {
  std::vector<std::string> types;
  for (const Json& event : events) {
    if (types.empty() || types.back() != event["type"].get<std::string>()) {
      types.push_back(event["type"]);
    }
  }
  return types;
}

std::string text_of(const Json& item) {
  return item.contains("content") ? item["content"].at(0)["text"].get<std::string>()
                                  : item.value("arguments", "") + item.value("input", "");
}

Json without_ids(Json output) {
  for (Json& item : output) {
    item.erase("id");
    item.erase("call_id");
  }
  return output;
}

class Responses : public WithServer {
 protected:
  Json both_ways(const Json& request) {
    const Response reply = post(responses_route, request);
    EXPECT_EQ(reply.status, 200) << reply;
    const Json output = reply.json()["output"];
    events = post(responses_route, with_stream(request)).events();
    std::vector<std::string> texts(output.size());
    for (size_t index = 0; index < events.size(); ++index) {
      EXPECT_EQ(events[index]["sequence_number"], index);
      if (events[index].contains("delta")) {
        texts.at(events[index]["output_index"]) += events[index]["delta"].get<std::string>();
      }
    }
    for (size_t index = 0; index < output.size(); ++index) {
      EXPECT_EQ(texts[index], text_of(output[index]));
    }
    EXPECT_EQ(without_ids(events.at(events.size() - 1)["response"]["output"]), without_ids(output));
    return reply.json();
  }

  std::vector<Json> events;
};

TEST_F(Responses, AnnouncesAnItemBeforeItsText) {
  const Json response = both_ways(response_request(R"({"max_output_tokens": 99,
      "text": {"format": {"type": "json_schema", "name": "a", "schema": {"const": "yes"}}}})"));
  EXPECT_EQ(response["status"], "completed");
  EXPECT_GE(response["completed_at"], response["created_at"]);
  EXPECT_THAT(text_of(response["output"][0]), HasSubstr("\"yes\""));
  EXPECT_THAT(types_of(events),
              ElementsAre("response.created", "response.in_progress", "response.output_item.added",
                          "response.content_part.added", "response.output_text.delta",
                          "response.output_text.done", "response.content_part.done",
                          "response.output_item.done", "response.completed"));
}

// All but the last token come from the cache only if the prompts are the same.
TEST_F(Responses, GivesThePromptOfTheSameChatCompletion) {
  const Json chat = post("/v1/chat/completions", Json::parse(R"({"max_tokens": 1,
      "tools": [{"type": "function", "function": {"name": "s__f", "description": "", "parameters": {}}}],
      "messages": [
        {"role": "system", "content": "Be brief.\nBe kind."}, {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": "Wait.", "tool_calls": [
          {"id": "a", "type": "function", "function": {"name": "s__f", "arguments": "{\"x\": "}},
          {"id": "b", "type": "function", "function": {"name": "g", "arguments": {"input": "x"}}}]},
        {"role": "tool", "tool_call_id": "a", "content": "One."},
        {"role": "tool", "tool_call_id": "b", "content": "Two."},
        {"role": "system", "content": "Hurry."}]})"))
                        .json();
  const Json usage =
      post(responses_route, response_request(R"({"instructions": "Be brief.", "input": [
      {"type": "additional_tools", "tools": [{"type": "namespace", "name": "s",
        "tools": [{"type": "function", "name": "f", "parameters": {}}]}]},
      {"role": "developer", "content": "Be kind."},
      {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Why?"}]},
      {"type": "reasoning", "summary": [], "content": null, "encrypted_content": null},
      {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Wait."}]},
      {"type": "function_call", "call_id": "a", "namespace": "s", "name": "f", "arguments": "{\"x\": "},
      {"type": "custom_tool_call", "call_id": "b", "name": "g", "input": "x"},
      {"type": "function_call_output", "call_id": "a", "output": "One."},
      {"type": "custom_tool_call_output", "call_id": "b",
       "output": [{"type": "input_text", "text": "Two."}]},
      {"role": "developer", "content": "Hurry."}]})"))
          .json()["usage"];
  const int count = chat["usage"]["prompt_tokens"];
  EXPECT_EQ(usage["input_tokens"], count);
  EXPECT_EQ(usage["input_tokens_details"]["cached_tokens"], count - 1);
}

TEST_F(Responses, CallsAFunctionOfANamespace) {
  const Json call = both_ways(response_request(namespaced_lamp_call))["output"][0];
  EXPECT_EQ(call["type"], "function_call");
  EXPECT_EQ(call["namespace"], "mcp__home");
  EXPECT_EQ(call["name"], "lamp");
  EXPECT_NE(call["call_id"], call["id"]);
  EXPECT_EQ(Json::parse(text_of(call)), Json({{"colour", "ultramarine"}}));
}

TEST_F(Responses, CallsACustomTool) {
  const Json response =
      both_ways(response_request(R"({"tools": [{"type": "custom", "name": "patch"}],
      "tool_choice": {"type": "custom", "name": "patch"}, "max_output_tokens": 120})"));
  const Json& call = response["output"][0];
  EXPECT_EQ(call["type"], "custom_tool_call");
  EXPECT_THAT(call["input"].get<std::string>(), Not(HasSubstr("\"input\"")));
}

TEST_F(Responses, NeverCallsACallDoneThatIsCutOff) {
  Json request = response_request(namespaced_lamp_call);
  const int whole = post(responses_route, request).json()["usage"]["output_tokens"];
  request["max_output_tokens"] = whole - 20;
  const Json response = both_ways(request);
  EXPECT_EQ(response["incomplete_details"]["reason"], "max_output_tokens");
  EXPECT_EQ(response["output"][0]["status"], "incomplete");
  EXPECT_THAT(types_of(events),
              ElementsAre("response.created", "response.in_progress", "response.output_item.added",
                          "response.function_call_arguments.delta", "response.incomplete"));
}

TEST_F(Responses, GivesReasoningAnItem) {
  checkpoint.settings.set("tokenizer.chat_template",
                          std::string("{{ messages[0].content }}<think>{# </think> #}"));
  model = save("thinker.gguf");
  const Json response =
      both_ways(response_request(R"({"max_output_tokens": 40, "reasoning_budget": 6,
      "temperature": 100, "seed": 1})"));
  ASSERT_EQ(response["output"].size(), 2) << response;
  EXPECT_EQ(response["output"][0]["content"][0]["type"], "reasoning_text");
  EXPECT_GT(response["usage"]["output_tokens_details"]["reasoning_tokens"], 0);
  const Json direct =
      response_request(R"({"max_output_tokens": 40, "reasoning": {"effort": "none"}})");
  EXPECT_EQ(both_ways(direct)["output"][0]["type"], "message");
}

TEST_F(Responses, AnswersAnEmptyInputWithNothing) {
  const Json response = both_ways(response_request(R"({"input": []})"));
  EXPECT_EQ(response["output"], Json::array());
  EXPECT_EQ(events.back()["type"], "response.completed");
}

TEST_F(Responses, SendsAnEventWhileItWaits) {
  start({model, "--heartbeat", "0.1", "--parallel", "1"});
  Client running(port());
  running.send_request("POST", "/v1/completions",
                       R"({"prompt": "a", "max_tokens": -1, "ignore_eos": true, "stream": true})");
  running.await("data: ");
  Client waiting(port());
  waiting.send_request("POST", responses_route, with_stream(response_request()).dump());
  EXPECT_NO_THROW(waiting.await(R"({"type":"response.in_progress","sequence_number":2,)"));
}

TEST_F(Responses, TellsAnOverflowWhereCodexLooksForIt) {
  start({model, "-c", "64"});
  const Json request = response_request(fmt::format(R"({{"input": "{}"}})", std::string(99, 'a')));
  const Response whole = post(responses_route, request);
  EXPECT_EQ(whole.status, 400);
  EXPECT_EQ(whole.json()["error"]["code"], "context_length_exceeded");
  const Response stream = post(responses_route, with_stream(request));
  ASSERT_EQ(stream.status, 200);
  EXPECT_EQ(stream.headers.at("connection"), "close");
  EXPECT_EQ(stream.events().back()["type"], "response.failed");
  EXPECT_EQ(stream.events().back()["response"]["error"]["code"], "context_length_exceeded");
}

TEST_F(Responses, RefusesByName) {
  const std::map<std::string, std::string> cases{
      {R"({"input": null})", "\"input\""},
      {R"({"input": [{"type": "item_reference", "id": "a"}]})", "item_reference"},
      {R"({"input": [{"role": "user", "content": [{"type": "input_image"}]}]})", "only text"},
      {R"({"previous_response_id": "resp_1"})", "previous_response_id"},
      {R"({"background": true})", "background"},
      {R"({"moderation": {"model": "m"}})", "moderation"},
      {R"({"top_logprobs": 2})", "logprobs"},
      {R"({"tools": [{"type": "file_search"}]})", "file_search"},
      {R"({"tools": [{"type": "custom", "name": "a"}, {"type": "custom", "name": "a"}]})",
       "second"},
      {R"({"tool_choice": {"type": "allowed_tools"}})", "tool_choice"},
      {R"({"text": {"format": {"type": "json_schema"}}})", "text.format"}};
  for (const auto& [fields, expected] : cases) {
    const Response response = post(responses_route, with_stream(response_request(fields)));
    ASSERT_EQ(response.status, 400) << fields;
    EXPECT_THAT(response.json()["error"]["message"].get<std::string>(), HasSubstr(expected));
  }
}

TEST_F(Responses, CallsOnlyAToolThatIsAllowed) {
  Json request = response_request(namespaced_lamp_call);
  request["tools"].insert(request["tools"].begin(), Json{{"type", "custom"}, {"name", "patch"}});
  request["tool_choice"] = Json::parse(R"({"type": "allowed_tools", "mode": "required",
      "tools": [{"type": "function", "namespace": "mcp__home", "name": "lamp"}]})");
  const Json response = both_ways(request);
  EXPECT_EQ(response["output"][0]["name"], "lamp");
  EXPECT_EQ(response["usage"]["input_tokens"],
            post("/v1/responses/input_tokens", response_request(namespaced_lamp_call))
                .json()["input_tokens"]);
}

TEST_F(Responses, DropsWhatItCannotEnforceOnlyFromASchemaThatIsNotStrict) {
  Json request = response_request(R"({"text": {"format": {"type": "json_schema", "name": "a",
      "schema": {"type": "array", "contains": {"const": 1}, "unevaluatedItems": {"const": 2}}}}})");
  EXPECT_EQ(post(responses_route, request).status, 400);
  request["text"]["format"]["strict"] = false;
  EXPECT_EQ(post(responses_route, request).status, 200);
}

TEST_F(Responses, PrewarmsTheCacheWithoutAnswering) {
  const Json warmed =
      post(responses_route, response_request(R"({"prompt_cache_options": {"prewarm": true}})"))
          .json();
  EXPECT_EQ(warmed["status"], "completed");
  EXPECT_EQ(warmed["output"], Json::array());
  EXPECT_EQ(post(responses_route, response_request())
                .json()["usage"]["input_tokens_details"]["cached_tokens"],
            warmed["usage"]["input_tokens"].get<int>() - 1);
}

}  // namespace
}  // namespace burro::testing
