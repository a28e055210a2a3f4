#include <numeric>
#include <thread>

#include "fixture.hpp"
#include "support/byte_vocabulary.hpp"

namespace burro::testing {
namespace {

using byte_vocabulary::token_for;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

// It serves both routes.
Json generate_request(const std::string& fields = "{}") {
  Json request = Json::parse(R"({"model": "model:latest", "stream": false, "prompt": "Why?",
      "messages": [{"role": "user", "content": "Why?"}],
      "options": {"num_predict": 8, "temperature": 0}})");
  request.merge_patch(Json::parse(fields));
  return request;
}

// As a client does it.
Json join_lines(const std::vector<Json>& lines) {
  Json message = Json::object();
  for (const Json& line : lines) {
    EXPECT_EQ(line["done"], &line == &lines.back());
    for (const auto& field : line["message"].items()) {
      if (field.key() == "content" || field.key() == "thinking") {
        message[field.key()] = message.value(field.key(), "") + field.value().get<std::string>();
      } else if (field.key() == "tool_calls") {
        message["tool_calls"].push_back(field.value().at(0));
      } else {
        message[field.key()] = field.value();
      }
    }
  }
  return message;
}

Json without_call_ids(Json message) {
  if (message.contains("tool_calls")) {
    for (Json& call : message["tool_calls"]) {
      call.erase("id");
    }
  }
  return message;
}

class Ollama : public WithServer {
 protected:
  Json both_ways(Json request) {
    const Response whole = post("/api/chat", request);
    EXPECT_EQ(whole.status, 200) << whole;
    request.erase("stream");
    const std::vector<Json> lines = post("/api/chat", request).events();
    EXPECT_EQ(without_call_ids(join_lines(lines)), without_call_ids(whole.json()["message"]));
    EXPECT_EQ(lines.at(lines.size() - 1)["done_reason"], whole.json()["done_reason"]);
    return whole.json();
  }

  Json generate(const std::string& fields) {
    return post("/api/generate", generate_request(fields)).json();
  }

  // Polls until so many are loaded.
  Json loaded_models(size_t count) {
    Json models = get("/api/ps").json()["models"];
    for (int tries = 0; tries < 1000 && models.size() != count; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      models = get("/api/ps").json()["models"];
    }
    return models;
  }
};

TEST_F(Ollama, ChatsAndGeneratesAlike) {
  const Json reply = both_ways(generate_request(R"({"logprobs": true, "top_logprobs": 2})"));
  EXPECT_EQ(reply["model"], "model:latest");
  EXPECT_EQ(reply["done_reason"], "length");
  EXPECT_EQ(reply["eval_count"], 8);
  ASSERT_EQ(reply["logprobs"].size(), 8);
  EXPECT_EQ(reply["logprobs"][0]["top_logprobs"][0]["logprob"], reply["logprobs"][0]["logprob"]);
  EXPECT_THAT(reply["created_at"].get<std::string>(),
              MatchesRegex("20..-..-..T..:..:..\\.[0-9]+Z"));
  EXPECT_EQ(generate("{}")["response"], reply["message"]["content"]);
}

// All but the last token come from the cache only if the prompts are the same.
TEST_F(Ollama, GivesThePromptOfTheSameChatCompletion) {
  const Json chat = post("/v1/chat/completions", Json::parse(R"({"max_tokens": 1,
      "tools": [{"type": "function", "function": {"name": "f"}}],
      "messages": [{"role": "user", "content": "Why?"},
        {"role": "assistant", "tool_calls": [
          {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{\"x\": 1}"}}]},
        {"role": "tool", "tool_call_id": "a", "content": "One."}]})"))
                        .json();
  const Json reply = both_ways(generate_request(R"({"options": {"num_ctx": 8}, "truncate": true,
      "tools": [{"type": "function", "function": {"name": "f"}}],
      "messages": [{"role": "User", "content": "Why?", "images": []},
        {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {"x": 1}}}]},
        {"role": "tool", "tool_name": "f", "content": "One."}]})"));
  const int count = chat["usage"]["prompt_tokens"];
  EXPECT_EQ(reply["prompt_eval_count"], count);
  EXPECT_EQ(reply["prompt_eval_cached_count"], count - 1);
}

TEST_F(Ollama, SendsWholeCallsAndNoneThatIsCutOff) {
  // Under a format the model writes either that or a call, as the seed has it.
  Json request = generate_request(
      R"({"format": {"const": 1}, "options": {"temperature": 100, "num_predict": 999},
      "tools": [{"function": {"name": "lamp", "parameters": {"type": "object", "required": ["colour"],
        "properties": {"colour": {"const": "ultramarine"}}, "additionalProperties": false}}}]})");
  Json reply;
  for (int seed = 0;
       !reply["message"].contains("tool_calls") || reply["message"]["tool_calls"].size() > 1;
       ++seed) {
    ASSERT_LT(seed, 200);
    request["options"]["seed"] = seed;
    reply = both_ways(request);
  }
  EXPECT_EQ(reply["done_reason"], "stop");
  EXPECT_EQ(reply["message"]["tool_calls"][0]["function"],
            Json::parse(R"({"index": 0, "name": "lamp", "arguments": {"colour": "ultramarine"}})"));
  request["options"]["num_predict"] = reply["eval_count"].get<int>() - 20;
  reply = both_ways(request);
  EXPECT_EQ(reply["done_reason"], "length");
  EXPECT_FALSE(reply["message"].contains("tool_calls"));
}

TEST_F(Ollama, ThinksUnlessToldNotTo) {
  checkpoint.settings.set("tokenizer.chat_template",
                          std::string("{{ messages[0].content }}<think>{# </think> #}"));
  model = save("model.gguf");
  EXPECT_TRUE(both_ways(generate_request())["message"].contains("thinking"));
  const Json direct = generate_request(R"({"think": false, "options": {"num_predict": 40}})");
  EXPECT_FALSE(both_ways(direct)["message"].contains("thinking"));
  EXPECT_THAT(
      post("/api/show", generate_request()).json()["capabilities"].get<std::vector<std::string>>(),
      ElementsAre("completion", "tools", "thinking"));
}

TEST_F(Ollama, GeneratesRawOrAfterAContext) {
  const Json raw = generate(R"({"raw": true})");
  EXPECT_FALSE(raw.contains("context"));
  const Json first = generate("{}");
  EXPECT_LT(raw["prompt_eval_count"], first["prompt_eval_count"]);
  const Json second = generate(Json({{"context", first["context"]}}).dump());
  EXPECT_EQ(second["prompt_eval_count"],
            first["context"].size() + first["prompt_eval_count"].get<int>() - 1);  // one BOS
}

TEST_F(Ollama, FillsInTheMiddle) {
  checkpoint.settings.set("tokenizer.ggml.fim_pre_token_id", int64_t{token_for('P')});
  checkpoint.settings.set("tokenizer.ggml.fim_suf_token_id", int64_t{token_for('S')});
  checkpoint.settings.set("tokenizer.ggml.fim_mid_token_id", int64_t{token_for('M')});
  model = save("model.gguf");
  const Json reply = generate(R"({"prompt": "a", "suffix": "z"})");
  std::string letters;
  for (int index = 0; index < reply["prompt_eval_count"].get<int>(); ++index) {
    const Token token = reply["context"][index];
    if (token >= token_for('A') && token <= token_for('z')) {
      letters += static_cast<char>(token - byte_vocabulary::first_byte);
    }
  }
  EXPECT_EQ(letters, "PaSzM");
  EXPECT_THAT(post("/api/show", generate_request()).json()["template"].get<std::string>(),
              HasSubstr(".Suffix"));
}

TEST_F(Ollama, LoadsAndUnloadsOnAnEmptyPrompt) {
  EXPECT_EQ(generate(R"({"prompt": "", "keep_alive": "-1m"})")["done_reason"], "load");
  EXPECT_GT(loaded_models(1).at(0)["expires_at"].get<std::string>(), "2100");
  EXPECT_EQ(generate(R"({"prompt": "", "keep_alive": 0})")["done_reason"], "unload");
  EXPECT_EQ(loaded_models(0), Json::array());
  EXPECT_EQ(
      both_ways(generate_request(R"({"messages": [], "keep_alive": "1h0.5m"})"))["done_reason"],
      "load");
  EXPECT_LT(loaded_models(1).at(0)["expires_at"].get<std::string>(), "2100");
  EXPECT_EQ(generate(R"({"keep_alive": "0s"})")["eval_count"], 8);
  EXPECT_EQ(loaded_models(0), Json::array());
}

TEST_F(Ollama, ListsAndShowsTheServedContext) {
  start({model, "-c", "64"});
  const Json listed = get("/api/tags").json()["models"][0];
  EXPECT_EQ(listed["name"], "model:latest");
  EXPECT_EQ(listed["model"], "model:latest");
  EXPECT_EQ(listed["details"]["family"], "llama");
  const Json shown = post("/api/show", {{"name", "model"}}).json();
  EXPECT_EQ(shown["model_info"]["llama.context_length"], 64);
  EXPECT_THAT(shown["parameters"].get<std::string>(), MatchesRegex("num_ctx +64"));
  EXPECT_THAT(shown["template"].get<std::string>(), Not(HasSubstr(".Suffix")));
  EXPECT_THAT(get("/api/version").json()["version"].get<std::string>(), MatchesRegex("[0-9.]+"));
}

TEST_F(Ollama, Embeds) {
  const Json rows =
      post("/api/embed", generate_request(R"({"input": ["a", "b"], "dimensions": 4})"))
          .json()["embeddings"];
  ASSERT_EQ(rows.size(), 2);
  const std::vector<double> row = rows[1];
  ASSERT_EQ(row.size(), 4);
  EXPECT_NEAR(std::inner_product(row.begin(), row.end(), row.begin(), 0.0), 1, 1e-6);
  const std::vector<double> whole =
      post("/api/embeddings", generate_request(R"({"prompt": "b"})")).json()["embedding"];
  EXPECT_NEAR(whole.at(0) / whole.at(1), row[0] / row[1], 1e-4);
  EXPECT_EQ(post("/api/embed", generate_request()).json()["embeddings"], Json::array());
}

TEST_F(Ollama, SendsAnEmptyPieceWhileItWaits) {
  start({model, "--heartbeat", "0.1", "--parallel", "1"});
  Client running(port());
  running.send_request("POST", "/v1/completions",
                       R"({"prompt": "a", "max_tokens": -1, "ignore_eos": true, "stream": true})");
  running.await("data: ");
  Client waiting(port());
  waiting.send_request("POST", "/api/generate", generate_request(R"({"stream": true})").dump());
  EXPECT_NO_THROW(waiting.await(R"("response":"","done":false})"));
}

TEST_F(Ollama, NeverPullsAPath) {
  const std::vector<Json> lines = post("/api/pull", {{"model", model}}).events();
  ASSERT_EQ(lines.size(), 2);
  EXPECT_TRUE(lines[1]["error"].is_string()) << lines[1];
}

TEST_F(Ollama, RefusesByName) {
  start({model, "-c", "64"});
  EXPECT_EQ(post("/api/chat", generate_request(R"({"model": "llama3"})")).status, 404);
  const std::map<std::string, std::string> cases{
      {fmt::format(R"({{"prompt": "{}", "truncate": true}})", std::string(99, 'a')), "64"},
      {R"({"images": ["AAAA"]})", "images"},
      {R"({"template": "{{ .Prompt }}"})", "template"},
      {R"({"raw": true, "system": "a"})", "raw"},
      {R"({"context": [99999]})", "99999"},
      {R"({"format": "xml"})", "format"},
      {R"({"keep_alive": "5 minutes"})", "keep_alive"},
      {R"({"keep_alive": ""})", "keep_alive"},
      {R"({"options": {"mirostat": 2}})", "mirostat"},
      {R"({"options": {"num_predict": "a"}})", "options.num_predict"}};
  for (const auto& [fields, expected] : cases) {
    const Response response = post("/api/generate", generate_request(fields));
    ASSERT_EQ(response.status, 400) << fields;
    EXPECT_THAT(response.json()["error"].get<std::string>(), HasSubstr(expected));
  }
}

TEST_F(Ollama, PenalizesTheLast64TokensUnlessToldOtherwise) {
  for (const char* route : {"/api/chat", "/api/generate"}) {
    const auto answer_with = [&](const Json& window) {
      Json request = generate_request(R"({"options": {"num_predict": 200, "presence_penalty": 2},
          "format": {"type": "string", "minLength": 200}})");
      request["options"]["repeat_last_n"] = window;
      Json answer = post(route, request).json();
      return Json::array({answer["message"], answer["response"]});
    };
    EXPECT_EQ(answer_with(nullptr), answer_with(64));
    EXPECT_NE(answer_with(nullptr), answer_with(-1));
  }
}

TEST_F(Ollama, RefusesUploadsAndRenderingOnly) {
  EXPECT_THAT(request("POST", "/api/blobs/sha256:0").body, HasSubstr("burro pull"));
  EXPECT_EQ(post("/api/chat", generate_request(R"({"_debug_render_only": true})")).status, 400);
}

}  // namespace
}  // namespace burro::testing
