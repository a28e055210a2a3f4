#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "fixture.hpp"
#include "server/protocols/llama_server/line_limits.hpp"
#include "support/adapter_file.hpp"
#include "support/byte_vocabulary.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

class LlamaServer : public WithServer {
 protected:
  Json ask(const std::string& path, const std::string& request, int status = 200) {
    const auto response = post(path, Json::parse(request));
    EXPECT_EQ(response.status, status) << response.body;
    return response.json();
  }
};

TEST_F(LlamaServer, DescribesItsModel) {
  EXPECT_EQ(get("/v1/health").json()["status"], "ok");
  Json properties = get("/props").json();
  EXPECT_EQ(properties["default_generation_settings"]["n_ctx"],
            get("/v1/models").json()["data"][0]["max_model_len"]);
  EXPECT_THAT(properties["chat_template"].get<std::string>(), HasSubstr("messages"));
  EXPECT_EQ(properties["is_sleeping"], false);
  EXPECT_EQ(get("/tokenizer_info").json()["eos_token"], "</s>");
  EXPECT_EQ(get("/slots").json()["error"]["type"], "not_supported_error");
  EXPECT_THAT(get("/metrics").body, HasSubstr("\nllamacpp:predicted_tokens_seconds 0\n"));
}

TEST_F(LlamaServer, DescribesWhatTheFlagsHaveChanged) {
  const std::string source = "{{ messages[0].content }}!";
  start({model, "-np", "3", "--chat-template-file", folder.write("given.jinja", source)});
  Json properties = get("/props?model=model").json();
  EXPECT_EQ(properties["total_slots"], 3);
  EXPECT_EQ(properties["build_info"].get<std::string>() + "\n", output_of({"--version"}));
  EXPECT_EQ(properties["chat_template"], source);
  EXPECT_EQ(get("/tokenizer_info").json()["chat_template"], source);
}

TEST_F(LlamaServer, EachRequestChoosesItsAdaptersAndSharesStateOnlyWithItsLike) {
  const auto complete = [&](const std::string& scales) {
    return ask("/completion", fmt::format(R"({{"prompt": "{}", "n_predict": 12, "temperature": 0,
        "ignore_eos": true, "lora": {}}})",
                                          std::string(100, 'a'), scales));
  };
  const std::string first = write_adapter(path_of("first.gguf"), checkpoint);
  const std::string second = write_adapter(path_of("second.gguf"), checkpoint);
  const Json plain = complete("[]")["content"];
  start({model, "--lora", second + ":2"});
  const Json by_second = complete("[]")["content"];
  ASSERT_NE(by_second, plain);

  const Arguments both{model,         "--lora",      first,           "--lora-scaled",
                       second + ":0", "--cache-dir", path_of("cache")};
  start(both);
  EXPECT_EQ(get("/lora-adapters").json(),
            Json::parse(R"([{"id": 0, "path": "first.gguf", "scale": 1},
      {"id": 1, "path": "second.gguf", "scale": 0}])"));
  EXPECT_THAT(complete("[]")["content"], ::testing::Not(::testing::AnyOf(plain, by_second)));
  EXPECT_EQ(complete(R"([{"id": 0, "scale": 0}])")["content"], plain);
  for (const int cached : {0, 100}) {
    const Json answer = complete(R"([{"id": 1, "scale": 2}])");
    EXPECT_EQ(answer["content"], by_second);
    EXPECT_EQ(answer["timings"]["cache_n"], cached);
  }
  EXPECT_THAT(ask("/completion", R"({"prompt": "a", "lora": [{"id": 2}]})", 400).dump(),
              HasSubstr("no adapter with id 2"));
}

TEST_F(LlamaServer, TurnsTextIntoTokensAndBack) {
  using byte_vocabulary::tokens_of;
  EXPECT_EQ(ask("/tokenize", R"({"content": "a<s>"})")["tokens"], Json(tokens_of("a^")));
  EXPECT_EQ(ask("/tokenize",
                R"({"content": "<s>", "add_special": true, "parse_special": false})")["tokens"],
            Json(tokens_of("^<s>")));
  EXPECT_EQ(ask("/tokenize", R"({"prompt": "a", "add_special_tokens": false})")["tokens"],
            Json(tokens_of("a")));
  Json pieces = ask("/tokenize", R"({"content": "aé", "with_pieces": true})")["tokens"];
  EXPECT_EQ(pieces[0]["piece"], "a");
  EXPECT_EQ(pieces[1]["piece"], Json::array({0xC3}));
  EXPECT_EQ(ask("/detokenize", R"({"tokens": [1, 100, 198, 172]})")["content"], "<s>aé");
  EXPECT_EQ(ask("/detokenize", R"({"tokens": [99999]})", 400)["error"]["code"], 400);
}

TEST_F(LlamaServer, AppliesTheTemplateThatAChatUses) {
  const std::string chat = R"({"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 0})";
  const Json prompt = ask("/apply-template", chat)["prompt"];
  EXPECT_THAT(prompt.get<std::string>(), HasSubstr("Hi"));
  EXPECT_EQ(ask("/tokenize", Json{{"content", prompt}}.dump())["count"],
            ask("/v1/chat/completions", chat)["usage"]["prompt_tokens"]);
}

TEST_F(LlamaServer, AStreamedCompletionEqualsTheWholeOne) {
  Json request = Json::parse(R"({"prompt": ["a", 101, "c"], "n_predict": 20, "seed": 1,
      "ignore_eos": true, "n_probs": 2, "return_tokens": true, "cache_prompt": true})");
  Json whole = ask("/completions", request.dump());
  EXPECT_EQ(whole["prompt"], "<s>abc");
  EXPECT_EQ(whole["stop_type"], "limit");
  EXPECT_EQ(whole["timings"]["predicted_n"], 20);
  EXPECT_EQ(whole["completion_probabilities"][19]["top_logprobs"].size(), 2);

  request["stream"] = true;
  std::vector<Json> events = post("/completion", request).events();
  std::string content;
  Json tokens = Json::array();
  for (Json& event : events) {
    EXPECT_EQ(event["stop"], &event == &events.back());
    content += event["content"].get<std::string>();
    tokens.insert(tokens.end(), event["tokens"].begin(), event["tokens"].end());
  }
  EXPECT_EQ(whole["content"], content);
  EXPECT_EQ(whole["tokens"], tokens);
  EXPECT_EQ(events.back()["tokens_cached"], 3);
}

TEST_F(LlamaServer, AnswersEachPromptAndNamesTheStop) {
  const Json answers = ask("/completion", R"({"prompt": ["a", [1, 5]], "stop": ["two"],
      "grammar": "root ::= \"one,two,three\"", "response_fields":
      ["content", "stopping_word", "generation_settings/n_predict", "timings/none"]})");
  const Json expected{
      {"content", "one,"}, {"stopping_word", "two"}, {"generation_settings/n_predict", -1}};
  EXPECT_EQ(answers, Json::array({expected, expected}));
}

TEST_F(LlamaServer, StopsAtALineThatLeavesTheBlock) {
  Json answer = ask("/completion", R"({"prompt": "a", "n_indent": 2,
      "grammar": "root ::= \"x\\n\\n\\t\\ty\\n\\tz\" [a-z]{20000}"})");
  EXPECT_EQ(answer["content"], "x\n\n\t\ty\n\t");
  EXPECT_EQ(answer["stop_type"], "limit");
  EXPECT_EQ(answer["has_new_line"], true);
}

TEST_F(LlamaServer, ReadsItsOwnSpellingsAndDefaults) {
  const std::string request = R"({"prompt": {"prompt_string": "a"}, "n_predict": 1,
      "seed": 4294967295, "repeat_penalty": 1.1})";
  Json answer = ask("/completion", request);
  EXPECT_EQ(answer["prompt"], "<s>a");
  EXPECT_EQ(answer["generation_settings"]["repeat_last_n"], 64);
  EXPECT_NE(answer["generation_settings"]["seed"],
            ask("/completion", request)["generation_settings"]["seed"]);
}

TEST_F(LlamaServer, FillsInTheMiddleWithTheTokensThatTheFileNames) {
  for (const auto& [key, mark] :
       {std::pair{"pre", '<'}, {"suf", '|'}, {"mid", '>'}, {"sep", '#'}}) {
    checkpoint.settings.set(fmt::format("tokenizer.ggml.fim_{}_token_id", key),
                            int64_t{byte_vocabulary::token_for(mark)});
  }
  save("model.gguf");
  Json answer = ask("/infill", R"({"input_prefix": "a", "prompt": "b", "input_suffix": "c",
      "input_extra": [{"filename": "f", "text": "t"}], "grammar": "root ::= \"gap#next\"",
      "samplers": ["top_k", "top_p", "infill"], "t_max_predict_ms": 1000})");
  EXPECT_EQ(answer["prompt"], "<s>#f\nt#current\n<ab|c>");
  EXPECT_EQ(answer["content"], "gap");

  const std::string rest = R"("seed": 1, "max_tokens": 20, "logprobs": 0})";
  EXPECT_EQ(ask("/v1/completions", R"({"prompt": "a", "suffix": "c", )" + rest)["choices"],
            ask("/v1/completions",
                R"({"prompt": "<a|c>", "stop": ["<", "|", ">", "#"], )" + rest)["choices"]);
}

TEST(LineLimits, EndAtTheFirstLineBreakAfterTheTime) {
  server::llama_server::LineLimits limits(0, 1);
  EXPECT_EQ(limits.push("a\nb", 0.5), "a\nb");
  EXPECT_EQ(limits.push("c", 2), "c");
  EXPECT_EQ(limits.push("d\ne", 2), "d");
  EXPECT_TRUE(limits.is_reached());
}

TEST_F(LlamaServer, EmbedsInItsOwnShape) {
  Json own = ask("/embedding", R"({"content": "one"})");
  Json openais = ask("/embeddings", R"({"model": "any", "input": "one"})");
  EXPECT_EQ(own[0]["embedding"][0], openais["data"][0]["embedding"]);
  Json taxicab = ask("/embedding", R"({"content": "one", "embd_normalize": 1})");
  double length = 0;
  for (const Json& value : taxicab[0]["embedding"][0]) {
    length += std::abs(value.get<double>());
  }
  EXPECT_NEAR(length, 1, 1e-6);
  Json widest = ask("/v1/embeddings", R"({"input": "one", "embd_normalize": 0, "dimensions": 1})");
  EXPECT_FLOAT_EQ(std::abs(widest["data"][0]["embedding"][0].get<float>()), 32760);
}

TEST_F(LlamaServer, TakesTheFlagsThatDescribeWhatItDoesAndRefusesTheOthers) {
  checkpoint.settings.set("llama.pooling_type", int64_t{1});
  const std::string embedder = save("embedder.gguf");
  start({embedder, "--embedding", "--pooling", "mean", "--no-prefill-assistant"});
  EXPECT_EQ(ask("/embedding", R"({"content": "one"})").size(), 1);
  const Arguments serve{"serve", embedder, "--port", "0"};
  EXPECT_THAT(run_burro(serve + Arguments{"--pooling", "last"}), is_refusal(1, "own is mean"));
  EXPECT_THAT(run_burro(serve + Arguments{"--pooling", "none"}), is_refusal(2, "'none'"));
  EXPECT_THAT(run_burro(serve + Arguments{"--prefill-assistant"}), is_refusal(2, "--prefill"));
}

TEST_F(LlamaServer, RefusesInItsOwnShape) {
  const int64_t limit = get("/props").json()["default_generation_settings"]["n_ctx"];
  Json error = ask("/completion", Json{{"prompt", std::string(limit, 'x')}}.dump(), 400)["error"];
  EXPECT_EQ(error["type"], "exceed_context_size_error");
  EXPECT_EQ(error["n_ctx"], limit);

  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"/infill", R"({"input_prefix": "a", "input_suffix": "b"})", "code model"},
      {"/completion", R"({"prompt": "a", "mirostat": 2})", "mirostat"},
      {"/completion", R"({"prompt": {"prompt_string": "a", "multimodal_data": ["x"]}})",
       "only text"},
      {"/rerank", R"({"query": "a", "documents": []})", "\"documents\" must be"},
      {"/rerank", R"({"query": "a", "documents": [{"image": "x"}]})", "only text"},
  };
  for (const auto& [path, request, message] : cases) {
    EXPECT_THAT(ask(path, request, 400)["error"]["message"].get<std::string>(), HasSubstr(message));
  }
}

}  // namespace
}  // namespace burro::testing
