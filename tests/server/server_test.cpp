// What all protocols share: access, limits, clients that leave, models that come and go.

#include <fmt/core.h>

#include <csignal>
#include <list>
#include <thread>

#include "fixture.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* chat_route = "/v1/chat/completions";

Json chat_request(const std::string& text = "Why?", const Json& fields = Json::object()) {
  Json request{{"messages", {{{"role", "user"}, {"content", text}}}}, {"max_tokens", 5}};
  request.update(fields);
  return request;
}

const Json endless{{"max_tokens", -1}, {"ignore_eos", true}, {"n", 16}};

class Server : public WithServer {
 protected:
  // Polls /status until the figure at `place` has the value.
  void await_status(const char* place, const Json& value) {
    for (int tries = 0; get("/status").json()[Json::json_pointer(place)] != value; ++tries) {
      ASSERT_LT(tries, 2000) << place << " in " << get("/status");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
};

TEST_F(Server, RefusesForeignHostsAndOriginsUnlessTheyAreAllowed) {
  start({model, "--allow-host", "box", "--allow-origin", "https://*.app.test,http://a.test/"});
  for (const char* host : {"localhost:1", "127.0.0.1", "[::1]:80", "BOX:8080"}) {
    EXPECT_EQ(get("/status", {{"Host", host}}).status, 200) << host;
  }
  for (const char* host : {"evil.test", "127.0.0.1.evil.test", "localhost.evil.test", "10.0.0.1"}) {
    EXPECT_EQ(get("/status", {{"Host", host}}).status, 403) << host;
  }
  for (const char* origin : {"https://evil.test", "null", "http://localhost:3000"}) {
    EXPECT_EQ(post(chat_route, chat_request(), {{"Origin", origin}}).status, 403) << origin;
  }
  EXPECT_EQ(get("/status", {{"Origin", "http://localhost"}}).status, 200);
  EXPECT_EQ(get("/status", {{"Origin", "http://a.test"}}).status, 200);
  Response preflight = request("OPTIONS", chat_route, "", {{"Origin", "https://my.app.test"}});
  EXPECT_EQ(preflight.status, 204);
  EXPECT_EQ(preflight.headers["access-control-allow-origin"], "https://my.app.test");
}

TEST_F(Server, AsksForAKeyButNotForThePage) {
  start({model, "--api-key", "one", "--api-key-file",
         folder.write("keys", "\xEF\xBB\xBFtwo\r\n\r\n")});
  EXPECT_EQ(get("/metrics").status, 401);
  EXPECT_EQ(get("/metrics", {{"Authorization", "Bearer oneone"}}).status, 401);
  EXPECT_EQ(get("/metrics", {{"Authorization", "Bearer one"}}).status, 200);
  EXPECT_EQ(get("/metrics", {{"x-api-key", "two"}}).status, 200);
  EXPECT_THAT(get("/").body, HasSubstr("<html"));
  EXPECT_EQ(get("/web/../CMakeLists.txt").status, 404);
}

TEST_F(Server, KeepsAConnectionForSeveralRequests) {
  Client client(port());
  client.send_request("POST", chat_route, chat_request("a", {{"stream", true}}).dump());
  client.send_request("GET", "/metrics?x=1");
  EXPECT_THAT(client.read_response().body, HasSubstr("[DONE]"));
  EXPECT_THAT(client.read_response().body,
              HasSubstr("# TYPE llamacpp:prompt_tokens_total counter"));
}

TEST_F(Server, TellsClientsToComeBackWhenItIsFull) {
  std::list<Client> clients;
  for (int count = 0; count < 256; ++count) {
    clients.emplace_back(port());
  }
  Response refused = get("/status");
  EXPECT_EQ(refused.status, 503);
  EXPECT_TRUE(refused.headers.contains("retry-after"));
  Json many = endless;
  many["n"] = 128;
  for (auto client = clients.begin(); client != std::next(clients.begin(), 9); ++client) {
    client->send_request("POST", chat_route, chat_request("a", many).dump());
  }
  clients.erase(std::next(clients.begin(), 9), clients.end());
  while (get("/status").status != 200) {
  }
  await_status("/requests/waiting", 8 * 128 - 16);
  EXPECT_EQ(post(chat_route, chat_request("a", many)).status, 429);
}

TEST_F(Server, StopsTheWorkOfAClientThatLeavesRunningOrQueued) {
  for (const bool streams : {false, true}) {
    Json fields = endless;
    fields["stream"] = streams;
    std::optional<Client> running(port());
    running->send_request("POST", chat_route, chat_request("a", fields).dump());
    await_status("/requests/running", 16);
    std::optional<Client> queued(port());
    queued->send_request("POST", chat_route, chat_request("b", fields).dump());
    await_status("/requests/waiting", 16);
    queued.reset();
    await_status("/requests/waiting", 0);
    EXPECT_EQ(get("/status").json()["requests"]["running"], 16);
    running.reset();
    await_status("/requests/running", 0);
  }
}

TEST_F(Server, SendsHeartbeatsToAStreamThatWaits) {
  start({model, "--heartbeat", "0.1"});
  Client running(port());
  running.send_request("POST", chat_route, chat_request("a", endless).dump());
  await_status("/requests/running", 16);
  Client queued(port());
  queued.send_request("POST", chat_route, chat_request("b", {{"stream", true}}).dump());
  queued.await("\r\n:");
  EXPECT_EQ(get("/status").json()["requests"]["waiting"], 1);
}

TEST_F(Server, FinishesItsAnswersAfterSigterm) {
  Client idle(port());
  Client client(port());
  const Json fields{{"stream", true}, {"max_tokens", 3000}, {"ignore_eos", true}};
  client.send_request("POST", chat_route, chat_request("a", fields).dump());
  client.await("data: ");
  program->send(SIGTERM);
  EXPECT_THAT(client.read_response().body, HasSubstr("\"length\""));
  EXPECT_EQ(program->wait().status, 0);
}

TEST_F(Server, KeepsATypedControlTokenText) {
  const auto tokens_for = [&](const std::string& text) {
    return post(chat_route, chat_request(text)).json()["usage"]["prompt_tokens"].get<int>();
  };
  EXPECT_EQ(tokens_for("a</s><s>b"), tokens_for("a1234567b"));
}

TEST_F(Server, LetsACallHoldTheSpellingOfAControlToken) {
  const Json tools = Json::parse(R"({"tool_choice": "required", "parallel_tool_calls": false,
      "max_tokens": 900, "tools": [{"type": "function", "function": {"name": "tag", "parameters":
      {"type": "object", "properties": {"name": {"enum": ["<s>"]}}, "required": ["name"],
       "additionalProperties": false}}}]})");
  const Json answer = post(chat_route, chat_request("a", tools)).json();
  const Json& call = answer.at("choices").at(0).at("message").at("tool_calls").at(0);
  EXPECT_EQ(Json::parse(call["function"]["arguments"].get<std::string>())["name"], "<s>");

  std::string harmless = tools.dump();
  harmless.replace(harmless.find("<s>"), 3, "<x>");
  EXPECT_EQ(
      answer["usage"]["prompt_tokens"],
      post(chat_route, chat_request("a", Json::parse(harmless))).json()["usage"]["prompt_tokens"]);
}

TEST_F(Server, RefusesASmallRequestForMuchMemory) {
  const std::string long_text(2'200'000, 'x');
  const std::vector<std::string> prompts(1024, "a");
  const std::tuple<const char*, Json, const char*> cases[] = {
      {chat_route, chat_request(long_text, {{"n", 128}}), "fewer choices"},
      {"/v1/completions", {{"prompt", prompts}, {"stop", long_text}}, "fewer choices"},
      {"/v1/completions",
       {{"prompt", std::string(2000, 'x')}, {"echo", true}, {"logprobs", 1000}},
       "fewer choices"},
      {"/v1/completions", {{"prompt", std::vector<int>(long_text.size())}}, "at most"},
      {chat_route,
       chat_request("a",
                    {{"max_tokens", 500}, {"ignore_eos", true}, {"n", 16}, {"top_logprobs", 250}}),
       "for a stream"},
      {"/v1/embeddings", {{"input", std::vector<std::string>(40'000, "a")}}, "in parts"},
      {"/tokenize", {{"content", long_text}, {"with_pieces", true}}, "in parts"},
  };
  for (const auto& [path, body, advice] : cases) {
    const Response response = post(path, body);
    EXPECT_EQ(response.status, 400) << path;
    EXPECT_THAT(response.body.substr(0, 500), HasSubstr(advice)) << path;
  }
  EXPECT_EQ(request("POST", "/api/generate", R"({"keep_alive": NaN})").status, 400);
}

TEST_F(Server, SaysWhereAPromptLeftTheCacheOnlyIfVerbose) {
  const auto log_with = [&](const Arguments& arguments) {
    start(arguments);
    for (const char* prompt : {"Date: 1.", "Date: 1. Hello.", "Date: 2. Hello."}) {
      post("/v1/completions", {{"prompt", prompt}, {"max_tokens", 1}});
    }
    program->send(SIGTERM);
    return program->wait().errors;
  };
  const std::string log = log_with({model, "--verbose"});
  EXPECT_THAT(log, HasSubstr(R"(at token 7 of 16: after "<s>Date: " comes "2. Hello.", )"
                             R"(in place of "1. Hello.")"));
  EXPECT_EQ(log.find("the prompt leaves"), log.rfind("the prompt leaves"));
  EXPECT_THAT(log_with({model}), Not(HasSubstr("Hello")));
}

TEST_F(Server, NamesTheReasoningAsItIsTold) {
  const std::string thinker = "{{ messages[0].content }}<think>{# </think> #}";
  const Json fields{{"ignore_eos", true}, {"seed", 1}, {"max_tokens", 20}};
  for (const std::string name : {"reasoning_content", "reasoning"}) {
    start({model, "--chat-template-file", folder.write("t", thinker), "--reasoning-field", name});
    Json asked = chat_request("a", fields);
    const Json message = post(chat_route, asked).json()["choices"][0]["message"];
    EXPECT_EQ(message.size(), 4) << message;
    asked["stream"] = true;
    std::string streamed;
    for (const Json& chunk : post(chat_route, asked).events()) {
      streamed += chunk["choices"][0]["delta"].value(name, "");
    }
    EXPECT_EQ(message.at(name), streamed);
  }
}

TEST_F(Server, TellsChatModelsFromEmbeddingModels) {
  checkpoint.settings.set("llama.pooling_type", int64_t{1});
  start({model, save("embedder.gguf")});
  const Json listed = get("/v1/models").json()["data"];
  EXPECT_EQ(listed[0]["capabilities"], Json::array({"completion"}));
  EXPECT_EQ(listed[1]["capabilities"], Json::array({"embedding"}));
  EXPECT_THAT(output_of({"ps", "--port", std::to_string(port())}), HasSubstr("for ever"));
}

TEST_F(Server, LoadsByNameAndUnloadsWhenIdleButNeverOpensAPath) {
  const std::string other = save("other.gguf");
  const std::string secret = save("secret.gguf");
  start({model, other, "--keep-alive", "0", "--alias", "first,extra=other"});
  await_status("/models", Json::array());
  const auto answered_by = [&](const std::string& name) {
    const Response response = post(chat_route, chat_request("a", {{"model", name}}));
    return response.status;
  };
  for (const char* name : {"first", "other:latest", "extra", "claude-sonnet-4"}) {
    EXPECT_EQ(answered_by(name), 200) << name;
  }
  for (const std::string& name : {secret, "../" + secret, std::string("unknown")}) {
    EXPECT_EQ(answered_by(name), 404) << name;
  }
  await_status("/memory/weights", 0);
}

TEST_F(Server, LoadsAModelOnceForAllPiecesOfARequest) {
  start({model, "--keep-alive", "0"});
  const std::vector<std::string> texts(8, std::string(400, 'x'));
  EXPECT_EQ(post("/v1/embeddings", {{"input", texts}}).status, 200);
  await_status("/memory/weights", 0);
  program->send(SIGTERM);
  const std::string log = program->wait().errors;
  const std::string served = log.substr(log.find("listening on "));
  EXPECT_THAT(served, HasSubstr("\nloading"));
  EXPECT_EQ(served.find("\nloading"), served.rfind("\nloading")) << log;
}

TEST_F(Server, UnloadsAModelWhenTheBudgetNeedsItsRoom) {
  const auto bytes = get("/status").json()["memory"]["weights"].get<int64_t>();
  start({model, save("other.gguf"), "-c", "64", "--memory", std::to_string(bytes * 7 / 4)});
  for (const char* name : {"model", "other"}) {
    EXPECT_EQ(post(chat_route, chat_request("a", {{"model", name}})).status, 200);
    const Json loaded = get("/status").json()["models"];
    ASSERT_EQ(loaded.size(), 1);
    EXPECT_EQ(loaded[0]["name"], name);
  }
}

TEST_F(Server, SaysWhyItCannotStart) {
  EXPECT_THAT(run_burro({"serve", "--port", std::to_string(port())}),
              is_refusal(1, "in use", "--port"));
  EXPECT_THAT(run_burro({"serve"}, "",
                        {.variables = {fmt::format("OLLAMA_HOST=http://localhost:{}/", port())}}),
              is_refusal(1, "in use"));
  EXPECT_THAT(run_burro({"serve", "--keep-alive", "soon"}), is_refusal(2, "'soon'"));
  EXPECT_THAT(run_burro({"serve", "--reasoning-field", "thoughts"}), is_refusal(2, "'thoughts'"));
  EXPECT_THAT(run_burro({"serve", "--port", "0", "--chat-template-file",
                         folder.write("broken.jinja", "{% for %}")}),
              is_refusal(1, "broken.jinja"));
  EXPECT_EQ(run_burro({"serve", model, "--port", "0", "--memory", "1K"}).status, 1);
}

}  // namespace
}  // namespace burro::testing
