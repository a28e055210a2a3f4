#include <fmt/core.h>

#include "fixture.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* messages_route = "/v1/messages";

constexpr const char* lamp_call = R"({
    "tools": [{"name": "lamp", "input_schema": {"type": "object", "required": ["colour"],
               "properties": {"colour": {"const": "ultramarine"}}, "additionalProperties": false}}],
    "tool_choice": {"type": "tool", "name": "lamp"}, "max_tokens": 500})";

Json message_request(const std::string& fields = "{}") {
  Json request = Json::parse(R"({"model": "claude-sonnet-4-5", "max_tokens": 8, "temperature": 0,
                                 "messages": [{"role": "user", "content": "Why?"}]})");
  request.update(Json::parse(fields));
  return request;
}

// As a client does it.
Json join_events(const std::vector<Json>& events) {
  Json message = events.at(0).at("message");
  std::string input;
  for (const Json& event : events) {
    if (event["type"] == "content_block_start") {
      message["content"].push_back(event["content_block"]);
    } else if (event["type"] == "content_block_delta") {
      Json& block = message["content"].at(event["index"].get<size_t>());
      const Json& delta = event["delta"];
      for (const char* field : {"text", "thinking", "signature"}) {
        if (delta.contains(field)) {
          block[field] = block[field].get<std::string>() + delta[field].get<std::string>();
        }
      }
      input += delta.value("partial_json", "");
    } else if (event["type"] == "message_delta") {
      message.update(event["delta"]);
      message["usage"] = event["usage"];
    }
  }
  if (!input.empty()) {
    message["content"].back()["input"] = Json::parse(input);
  }
  return message;
}

Json essence(Json message) {
  message["usage"] = message["usage"]["output_tokens"].get<int>();
  message.erase("id");
  for (Json& block : message["content"]) {
    block.erase("id");
  }
  return message;
}

class Anthropic : public WithServer {
 protected:
  Json both_ways(const Json& request) {
    const Response whole = post(messages_route, request);
    EXPECT_EQ(whole.status, 200) << whole;
    const std::vector<Json> events = post(messages_route, with_stream(request)).events();
    EXPECT_EQ(events.at(events.size() - 1)["type"], "message_stop");
    EXPECT_EQ(essence(join_events(events)), essence(whole.json()));
    return whole.json();
  }
};

TEST_F(Anthropic, CountsCachedTokensApart) {
  const int count = post("/v1/messages/count_tokens", message_request()).json()["input_tokens"];
  const Json first = both_ways(message_request());
  EXPECT_EQ(first["model"], "claude-sonnet-4-5");
  EXPECT_EQ(first["usage"]["input_tokens"], count);
  const Json again = post(messages_route, message_request()).json()["usage"];
  EXPECT_EQ(again["input_tokens"], 1);
  EXPECT_EQ(again["cache_read_input_tokens"], count - 1);
}

// All but the last token come from the cache only if the prompts are the same.
TEST_F(Anthropic, GivesThePromptOfTheSameChatCompletion) {
  const Json chat = post("/v1/chat/completions", Json::parse(R"({"max_tokens": 1,
      "tools": [{"type": "function", "function": {"name": "f", "description": "", "parameters": {}}}],
      "messages": [
        {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"},
        {"role": "assistant", "content": "Wait.", "tool_calls": [
          {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{\"x\": 1}"}},
          {"id": "b", "type": "function", "function": {"name": "f", "arguments": "{\"x\": "}}]},
        {"role": "tool", "tool_call_id": "a", "content": "One."},
        {"role": "tool", "tool_call_id": "b", "content": "The tool failed.\nNo."},
        {"role": "user", "content": "So?"}, {"role": "system", "content": "Hurry."}]})"))
                        .json();
  const Json usage =
      post(messages_route, message_request(R"({"tools": [{"name": "f", "input_schema": {}}],
      "system": [{"type": "text", "text": "x-anthropic-billing-header: cc_version=2; cch=1f;"},
                 {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
      "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Why?"}]},
        {"role": "assistant", "content": [
          {"type": "redacted_thinking", "data": "?"}, {"type": "text", "text": "Wait."},
          {"type": "tool_use", "id": "a", "name": "f", "input": {"x": 1}},
          {"type": "tool_use", "id": "b", "name": "f", "input": "{\"x\": "}]},
        {"role": "user", "content": [
          {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "One."}]},
          {"type": "tool_result", "tool_use_id": "b", "content": "No.", "is_error": true},
          {"type": "text", "text": "So?"}]},
        {"role": "system", "content": "Hurry."}]})"))
          .json()["usage"];
  EXPECT_EQ(usage["input_tokens"], 1);
  EXPECT_EQ(usage["cache_read_input_tokens"], chat["usage"]["prompt_tokens"].get<int>() - 1);
}

TEST_F(Anthropic, CallsATool) {
  const Json message = both_ways(message_request(lamp_call));
  EXPECT_EQ(message["stop_reason"], "tool_use");
  EXPECT_EQ(message["content"][0]["name"], "lamp");
  EXPECT_EQ(message["content"][0]["input"], Json({{"colour", "ultramarine"}}));
}

TEST_F(Anthropic, NeverStopsTheBlockOfACallThatIsCutOff) {
  Json request = message_request(lamp_call);
  const int whole = post(messages_route, request).json()["usage"]["output_tokens"];
  request["max_tokens"] = whole - 20;
  const Json message = both_ways(request);
  EXPECT_EQ(message["stop_reason"], "max_tokens");
  EXPECT_EQ(message["content"][0]["type"], "tool_use");
  EXPECT_THAT(post(messages_route, with_stream(request)).body,
              Not(HasSubstr("content_block_stop")));
}

TEST_F(Anthropic, FollowsASchemaAndNamesTheStopSequence) {
  Json request = message_request(R"({"max_tokens": 99,
      "output_config": {"format": {"type": "json_schema", "schema": {"const": "one two"}}}})");
  EXPECT_EQ(both_ways(request)["stop_reason"], "end_turn");
  request["stop_sequences"] = {"three", "two"};
  const Json message = both_ways(request);
  EXPECT_EQ(message["content"][0]["text"], "\"one ");
  EXPECT_EQ(message["stop_reason"], "stop_sequence");
  EXPECT_EQ(message["stop_sequence"], "two");
}

TEST_F(Anthropic, ThinksOnlyWhenAsked) {
  checkpoint.settings.set("tokenizer.chat_template",
                          std::string("{{ messages[0].content }}<think>{# </think> #}"));
  model = save("thinker.gguf");
  const Json content = both_ways(message_request(
      R"({"max_tokens": 40, "temperature": 100, "seed": 1,
          "thinking": {"type": "enabled", "budget_tokens": 6}})"))["content"];
  ASSERT_EQ(content.size(), 2) << content;
  EXPECT_EQ(content[0]["type"], "thinking");
  EXPECT_NE(content[0]["signature"], "");
  EXPECT_EQ(content[1]["type"], "text");
  for (const char* fields : {"{}", R"({"thinking": {"type": "between_tools"}})"}) {
    Json request = message_request(fields);
    request["max_tokens"] = 40;
    EXPECT_EQ(both_ways(request)["content"][0]["type"], "text");
  }
}

TEST_F(Anthropic, GoesOnFromAPrefill) {
  const Json plain = both_ways(message_request())["usage"];
  const Json begun =
      post(messages_route, message_request(R"({"messages": [{"role": "user", "content": "Why?"},
      {"role": "assistant", "content": "Because"}]})"))
          .json()["usage"];
  EXPECT_EQ(begun["cache_read_input_tokens"], plain["input_tokens"]);
  EXPECT_EQ(begun["input_tokens"], std::string_view("Because").size());
}

TEST_F(Anthropic, PingsWhileItWaits) {
  start({model, "--heartbeat", "0.1", "--parallel", "1"});
  Client running(port());
  running.send_request("POST", "/v1/completions",
                       R"({"prompt": "a", "max_tokens": -1, "ignore_eos": true, "stream": true})");
  running.await("data: ");
  Client waiting(port());
  waiting.send_request("POST", messages_route, with_stream(message_request()).dump());
  EXPECT_NO_THROW(waiting.await("event: ping\ndata: {\"type\":\"ping\"}\n\n"));
}

TEST_F(Anthropic, TellsAnOverflowInTheWordsOnWhichClaudeCodeCompacts) {
  start({model, "-c", "64"});
  const Json request = message_request(fmt::format(R"({{"system": "{}"}})", std::string(99, 'a')));
  const int count = post("/v1/messages/count_tokens", request).json()["input_tokens"];
  const Response response = post(messages_route, with_stream(request));
  EXPECT_EQ(response.status, 400);
  EXPECT_EQ(response.json()["error"]["message"],
            fmt::format("prompt is too long: {} tokens > 64 maximum", count));
}

TEST_F(Anthropic, RefusesByName) {
  const std::map<std::string, std::string> cases{
      {R"({"messages": []})", "\"messages\""},
      {R"({"messages": [{"role": "user"}]})", "messages[0].content"},
      {R"({"messages": [{"role": "tool", "content": "a"}]})", "messages[0].role"},
      {R"({"messages": [{"role": "user", "content": [{"type": "image"}]}]})", "only text"},
      {R"({"messages": [{"role": "assistant", "content": "a"}]})", "\"messages\""},
      {R"({"tools": [{"type": "web_search_20250305", "name": "a"}]})", "web_search_20250305"},
      {R"({"tools": [{"name": "a"}]})", "tools[0].input_schema"},
      {R"({"tool_choice": {"type": "all"}})", "tool_choice.type"},
      {R"({"thinking": {"type": "hard"}})", "thinking.type"},
      {R"({"container": "c"})", "container"},
      {R"({"compaction": {"type": "summarize"}})", "compaction"},
      {R"({"thread": {"type": "continue", "previous_message_id": "m"}})", "previous_message_id"},
      {R"({"system": [{"type": "search_result", "citations": {"enabled": true}}]})", "citations"},
      {R"({"stop_sequences": [1]})", "stop_sequences[0]"},
      {R"({"mcp_servers": [{}]})", "mcp_servers"}};
  for (const auto& [fields, expected] : cases) {
    const Response response = post(messages_route, message_request(fields));
    ASSERT_EQ(response.status, 400) << fields;
    EXPECT_EQ(response.json()["type"], "error");
    EXPECT_EQ(response.json()["error"]["type"], "invalid_request_error");
    EXPECT_THAT(response.json()["error"]["message"].get<std::string>(), HasSubstr(expected));
  }
}

TEST_F(Anthropic, CarriesOmittedThinkingInTheSignature) {
  start({model, "--chat-template-file",
         folder.write("t",
                      "{% for one in messages %}{{ one.reasoning_content }}{{ one.content }}"
                      "{% endfor %}<think>{# </think> #}")});
  Json request = message_request(R"({"max_tokens": 40, "temperature": 100, "seed": 1,
      "thinking": {"type": "enabled", "budget_tokens": 7}})");
  const Json shown = both_ways(request);
  request["thinking"]["display"] = "omitted";
  const Json omitted = both_ways(request);
  EXPECT_NE(shown["content"][0]["thinking"], "");
  EXPECT_EQ(omitted["content"][0]["thinking"], "");
  EXPECT_GT(omitted["usage"]["output_tokens_details"]["thinking_tokens"], 0);

  const auto usage_after = [&](const Json& message) {
    Json next = request;
    next["messages"].push_back({{"role", "assistant"}, {"content", message["content"]}});
    next["messages"].push_back({{"role", "user"}, {"content", "So?"}});
    return post(messages_route, next).json()["usage"];
  };
  EXPECT_GT(usage_after(shown)["input_tokens"], 1);
  EXPECT_EQ(usage_after(omitted)["input_tokens"], 1);
}

TEST_F(Anthropic, ShowsTheModelAllTextOfDocumentsResultsAndTools) {
  post(messages_route, message_request(R"({
      "tools": [{"name": "f", "input_schema": {}, "description": "D\nExample input: {\"x\":1}"}],
      "messages": [{"role": "user", "content": "T\nC\nOne\nTwo\nU\nS\nThree"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "is_error": true,
                                      "content": "The tool f is ready."}]}]})"));
  const Response same = post(messages_route, message_request(R"({
      "tools": [{"name": "f", "input_schema": {}, "description": "D", "input_examples": [{"x": 1}]}],
      "messages": [{"role": "user", "content": [
          {"type": "document", "title": "T", "context": "C",
           "source": {"type": "text", "data": "One"}},
          {"type": "document", "source": {"type": "content", "content": "Two"}},
          {"type": "search_result", "title": "U", "source": "S",
           "content": [{"type": "text", "text": "Three"}]}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "status": "failed",
          "content": [{"type": "tool_reference", "tool_name": "f"}]}]}]})"));
  EXPECT_EQ(same.json()["usage"]["input_tokens"], 1) << same;
}

TEST_F(Anthropic, ListsModelsInPagesForItsOwnClients) {
  const Headers own{{"anthropic-version", "2023-06-01"}};
  const std::string second = save("second.gguf");
  checkpoint.settings.set("llama.pooling_type", int64_t{1});
  start({model, save("embedder.gguf"), second});
  const Json first = get("/v1/models?limit=1", own).json();
  EXPECT_EQ(first["has_more"], true);
  EXPECT_EQ(first["data"], Json::array({get("/v1/models/model", own).json()}));
  EXPECT_EQ(first["data"][0]["max_input_tokens"], context);
  const Json rest = get("/v1/models?after_id=model", own).json();
  EXPECT_EQ(rest["first_id"], "second");
  EXPECT_EQ(rest["has_more"], false);
  EXPECT_EQ(get("/v1/models?before_id=second", own).json()["data"], first["data"]);
  EXPECT_EQ(get("/v1/models?limit=all", own).status, 400);
  EXPECT_EQ(get("/v1/files", own).json()["error"]["type"], "not_found_error");
  EXPECT_EQ(get("/v1/models").json()["object"], "list");
}

}  // namespace
}  // namespace burro::testing
