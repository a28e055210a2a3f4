#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "fixture.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

constexpr const char* chat = "/v1/chat/completions";
constexpr const char* completions = "/v1/completions";

Json with(Json request, const std::string& fields) {
  request.update(Json::parse("{" + fields + "}"));
  return request;
}

Json question(const std::string& fields = "") {
  return with(Json::parse(R"({"messages": [{"role": "user", "content": "Why is that so?"}],
                              "seed": 3, "max_tokens": 40})"),
              fields);
}

// As a client joins the pieces of a choice: texts and lists grow, and the rest is replaced.
void join(Json& whole, const Json& piece) {
  if (piece.is_object()) {
    for (const auto& entry : piece.items()) {
      join(whole[entry.key()], entry.value());
    }
  } else if (piece.is_string() && whole.is_string()) {
    whole.get_ref<std::string&>() += piece.get<std::string>();
  } else if (piece.is_array() && whole.is_array()) {
    whole.insert(whole.end(), piece.begin(), piece.end());
  } else if (!piece.is_null()) {
    whole = piece;
  }
}

class OpenAi : public WithServer {
 protected:
  Json ask(const std::string& path, const Json& request) {
    const auto response = post(path, request);
    EXPECT_EQ(response.status, 200) << response.body;
    return response.json();
  }

  Json refusal(const std::string& path, const Json& request, int status = 400) {
    const auto response = post(path, request);
    EXPECT_EQ(response.status, status) << response.body;
    return response.json()["error"];
  }

  std::vector<Json> chunks(const std::string& path, const Json& request) {
    const auto response = post(path, with(request, R"("stream": true)"));
    EXPECT_TRUE(response.body.ends_with("data: [DONE]\n\n")) << response.body;
    return response.events();
  }

  Json joined_choices(const std::string& path, const Json& request) {
    Json choices;
    for (const Json& chunk : chunks(path, request)) {
      join(choices[chunk["choices"][0]["index"].get<size_t>()], chunk["choices"][0]);
    }
    return choices;
  }
};

TEST_F(OpenAi, AStreamedChatEqualsTheWholeOne) {
  for (int seed = 0; seed < 8; ++seed) {
    Json request = question(R"("n": 2, "logprobs": true, "top_logprobs": 2, "stop": ["a", "bc"])");
    request["seed"] = seed;
    Json whole = ask(chat, request)["choices"];
    Json streamed = joined_choices(chat, request);
    ASSERT_EQ(streamed.size(), 2);
    for (size_t index = 0; index < 2; ++index) {
      join(streamed[index]["delta"]["content"], "");
      EXPECT_EQ(streamed[index]["delta"], whole[index]["message"]);
      EXPECT_EQ(streamed[index]["logprobs"], whole[index]["logprobs"]);
      EXPECT_EQ(streamed[index]["finish_reason"], whole[index]["finish_reason"]);
    }
  }
}

TEST_F(OpenAi, CallsAToolStreamedAndNot) {
  const Json request = question(R"("max_tokens": 300, "tool_choice": {"function": {"name": "lamp"}},
      "tools": [{"type": "function", "function": {"name": "lamp", "parameters": {"type": "object",
      "properties": {"on": {"type": "boolean"}}, "required": ["on"],
      "additionalProperties": false}}}])");
  Json whole = ask(chat, request)["choices"][0];
  Json& call = whole["message"]["tool_calls"][0];
  EXPECT_EQ(whole["finish_reason"], "tool_calls");
  EXPECT_THAT(call["id"].get<std::string>(), MatchesRegex("[A-Za-z0-9]{9}"));
  EXPECT_TRUE(Json::parse(call["function"]["arguments"].get<std::string>())["on"].is_boolean());

  Json streamed = joined_choices(chat, request)[0];
  Json streamed_call;
  for (const Json& piece : streamed["delta"]["tool_calls"]) {
    join(streamed_call, piece);
  }
  EXPECT_EQ(streamed["finish_reason"], "tool_calls");
  EXPECT_EQ(streamed_call["index"], 0);
  EXPECT_EQ(streamed_call["function"], call["function"]);
  EXPECT_THAT(streamed_call["id"].get<std::string>(), MatchesRegex("[A-Za-z0-9]{9}"));
}

TEST_F(OpenAi, ReportsUsageProgressAndWhatWasCached) {
  Json usage = ask(chat, question(R"("n": 2, "ignore_eos": true)"))["usage"];
  const int64_t prompt = usage["prompt_tokens"];
  EXPECT_EQ(usage["total_tokens"], prompt + 80);
  EXPECT_EQ(usage["prompt_tokens_details"]["cached_tokens"], 0);

  std::vector<Json> all = chunks(
      chat, question(R"("stream_options": {"include_usage": true}, "return_progress": true)"));
  Json& last = all.back();
  EXPECT_EQ(last["choices"], Json::array());
  EXPECT_EQ(last["usage"]["prompt_tokens_details"]["cached_tokens"], prompt - 1);
  EXPECT_EQ(last["timings"]["prompt_n"], 1);
  EXPECT_TRUE(all.front().at("usage").is_null());
  Json progress;
  for (Json& chunk : all) {
    EXPECT_EQ(chunk["id"], last["id"]);
    join(progress, chunk["prompt_progress"]);
  }
  EXPECT_EQ(progress["total"], prompt);
  EXPECT_EQ(progress["processed"], prompt);
}

TEST_F(OpenAi, ScoresABatchOfPromptsInTheOldShape) {
  const Json request =
      Json::parse(R"({"prompt": [[1, 100, 101], [1, 100]], "echo": true, "logprobs": 1,
                      "max_tokens": 1, "temperature": 0})");
  Json choices = ask(completions, request)["choices"];
  Json& scores = choices[0]["logprobs"];
  EXPECT_THAT(choices[0]["text"].get<std::string>(), ::testing::StartsWith("<s>ab"));
  EXPECT_EQ(scores["text_offset"], Json({0, 3, 4, 5}));
  EXPECT_TRUE(scores["token_logprobs"][0].is_null());
  EXPECT_EQ(scores["top_logprobs"][2]["b"], scores["token_logprobs"][2]);
  EXPECT_EQ(scores["top_logprobs"][3].size(), 1);
  // The second prompt's next token is the likeliest in the place of the first one's "b".
  EXPECT_EQ(choices[1]["logprobs"]["token_logprobs"][2], scores["top_logprobs"][2].front());
  EXPECT_EQ(joined_choices(completions, request), choices);
}

TEST_F(OpenAi, EchoesAPromptWithoutGenerating) {
  Json choice = ask("/completions", with(Json::object(), R"("model": "any", "prompt": "aé",
      "echo": true, "logprobs": 0, "max_tokens": 0)"))["choices"][0];
  EXPECT_EQ(choice["text"], "aé");
  EXPECT_EQ(choice["logprobs"]["tokens"], Json({"<s>", "a", "bytes:\\xc3", "bytes:\\xa9"}));
}

TEST_F(OpenAi, EmbedsAsFloatsOrBase64) {
  const Json request = Json::parse(R"({"input": ["one", "two"], "dimensions": 3})");
  Json response = ask("/v1/embeddings", request);
  const std::vector<double> second = response["data"][1]["embedding"];
  ASSERT_EQ(second.size(), 3);
  EXPECT_NEAR(std::hypot(second[0], second[1], second[2]), 1, 1e-6);
  EXPECT_EQ(response["usage"]["prompt_tokens"], 8);
  Json encoded = ask("/v1/embeddings", with(request, R"("encoding_format": "base64")"));
  EXPECT_THAT(encoded["data"][1]["embedding"].get<std::string>(),
              MatchesRegex("[A-Za-z0-9+/]{16}"));
}

TEST_F(OpenAi, ListsModelsWithTheirContext) {
  Json listed = get("/v1/models").json()["data"][0];
  EXPECT_GT(listed["max_model_len"], 0);
  EXPECT_EQ(get("/models/" + listed["id"].get<std::string>()).json(), listed);
}

TEST_F(OpenAi, RefusesAnOverflowBeforeItStreams) {
  const int64_t limit = get("/v1/models").json()["data"][0]["max_model_len"];
  Json error = refusal(completions, {{"prompt", std::string(limit, 'x')}, {"stream", true}});
  EXPECT_EQ(error["code"], "context_length_exceeded");
  EXPECT_THAT(error["message"].get<std::string>(),
              HasSubstr(fmt::format("maximum context length is {} tokens", limit)));
  EXPECT_EQ(error["n_prompt_tokens"], limit + 1);
}

TEST_F(OpenAi, NamesWhatIsWrongWithARequest) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {chat, R"("prompt": "x")", "\"messages\" must be"},
      {chat, R"("messages": [])", "at least one message"},
      {completions, R"("prompt": [])", "empty"},
      {completions, R"("prompt": [[1], []], "echo": true)", "empty"},
      {completions, R"("prompt": [99999])", "99999"},
      {completions, R"("prompt": "x", "stream": "yes")", "\"stream\" must be"},
      {completions, R"("prompt": "x", "best_of": 2)", "best_of"},
      {completions, R"("prompt": "x", "suffix": "y")", "code model"},
      {"/v1/embeddings", R"("input": [[1, 2]])", "check_embedding_ctx_length=False"},
      {"/v1/embeddings", R"("input": [])", "\"input\" must be"},
      {"/v1/embeddings", R"("input": "x", "dimensions": 9999)", "\"dimensions\" must be"},
  };
  for (const auto& [path, fields, message] : cases) {
    Json error = refusal(path, with(Json::object(), fields));
    EXPECT_THAT(error["message"].get<std::string>(), HasSubstr(message));
    EXPECT_EQ(error["type"], "invalid_request_error");
  }
  EXPECT_EQ(refusal(chat, question(R"("model": "/no/file")"), 404)["code"], "model_not_found");
}

TEST_F(OpenAi, NamesTheFieldThatIsToBlame) {
  EXPECT_EQ(refusal(chat, question(R"("top_p": 2)"))["param"], "top_p");
  EXPECT_EQ(refusal(chat, question(R"("verbosity": "low")"))["param"], "verbosity");
  EXPECT_EQ(refusal(chat, question(R"("model": "/no/file")"), 404)["param"], "model");
}

TEST_F(OpenAi, CountsThePromptAndTheReasoning) {
  start({model, "--chat-template-file",
         folder.write("t", "{{ messages[0].content }}<think>{# </think> #}")});
  const Json request = question(R"("n": 2, "grammar": "root ::= \"a\"", "max_tokens": 5,
      "logit_bias": {"100": 100}, "temperature": 0)");
  Json usage = ask(chat, request)["usage"];
  EXPECT_EQ(usage["completion_tokens_details"]["reasoning_tokens"], 10);
  EXPECT_EQ(ask("/v1/chat/completions/input_tokens", request)["input_tokens"],
            usage["prompt_tokens"]);
}

}  // namespace
}  // namespace burro::testing
