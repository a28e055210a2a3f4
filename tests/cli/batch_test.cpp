#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "base/text_file.hpp"
#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;
using Json = nlohmann::json;

std::vector<Json> parse_lines(const std::string& text) {
  std::vector<Json> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(Json::parse(line));
  }
  return lines;
}

class Batch : public WithModel {
 protected:
  Arguments run_batch() const { return {"run", model, "--batch", "-", "-n", "12", "--seed", "3"}; }

  Json answer(const std::string& line) const {
    return parse_lines(output_of(run_batch(), line)).at(0);
  }
};

TEST_F(Batch, AnswersEachLineAsRunWouldAndKeepsTheOrder) {
  const std::vector<Json> results = parse_lines(output_of(
      run_batch(),
      "\xEF\xBB\xBF{\"prompt\": \"one\", \"max_tokens\": 40}\r\n\r\n"
      R"({"messages": [{"role": "user", "content": "two"}], "id": 7})"
      "\n"
      R"({"custom_id": "c", "url": "/v1/completions", "body": {"model": "m", "prompt": "three"}})"));
  const auto alone = [&](const Arguments& arguments) {
    return output_of(Arguments{"run", model, "-n", "12", "--seed", "3"} + arguments);
  };
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[0]["choices"][0]["message"]["content"].get<std::string>() + "\n",
            alone({"one", "-n", "40"}));
  EXPECT_EQ(results[1]["choices"][0]["message"]["content"].get<std::string>() + "\n",
            alone({"two"}));
  EXPECT_EQ(results[2]["choices"][0]["text"].get<std::string>() + "\n", alone({"three", "--raw"}));
  EXPECT_EQ(results[1]["line"], 3);
  EXPECT_EQ(results[1]["id"], 7);
  EXPECT_EQ(results[2]["custom_id"], "c");
}

TEST_F(Batch, GivesChoicesWithConsecutiveSeedsAndTheirProbabilities) {
  const Json both = answer(R"({"prompt": [5, 6, 7], "n": 2, "logprobs": 2, "prompt_logprobs": 0})");
  const Json second =
      answer(R"({"prompt": [5, 6, 7], "seed": 4, "logprobs": true, "top_logprobs": 2})");
  EXPECT_NE(both["choices"][0]["text"], both["choices"][1]["text"]);
  EXPECT_EQ(both["choices"][1]["logprobs"]["content"], second["choices"][0]["logprobs"]["content"]);
  EXPECT_EQ(both["choices"][1]["logprobs"]["prompt"].size(), 2);
  EXPECT_EQ(second["choices"][0]["logprobs"]["content"][0]["top_logprobs"].size(), 2);
}

TEST_F(Batch, TakesAWholeNumberWithAPointAndRefusesAnEmptyFile) {
  EXPECT_EQ(answer(R"({"prompt": "x", "max_tokens": 2.0})")["usage"]["completion_tokens"], 2);
  EXPECT_THAT(run_burro(run_batch(), R"({"prompt": "x", "n": 1.5})"),
              is_refusal(1, "whole number"));
  EXPECT_THAT(run_burro(run_batch(), "\r\n"), is_refusal(1, "no request"));
}

TEST_F(Batch, NamesTheMistakesOfAFileThatIsNotJsonLines) {
  EXPECT_THAT(run_burro(run_batch(), "\r\n [{\"prompt\": \"x\"}]"), is_refusal(1, "one JSON list"));
  EXPECT_THAT(run_burro(run_batch(), "{\r\n\"prompt\": \"x\"\r\n}"),
              is_refusal(1, "several lines"));
  EXPECT_THAT(run_burro(run_batch(), "\n{\"prompt\": \"x\",}"),
              is_refusal(1, "line 2: the request is not valid JSON: remove the comma"));
}

TEST_F(Batch, EnforcesASchemaAndANamedTool) {
  const std::string schema =
      R"({"type": "object", "properties": {"on": {"type": "boolean"}}, "required": ["on"],)"
      R"( "additionalProperties": false})";
  const std::string start =
      R"({"messages": [{"role": "user", "content": "x"}], "max_tokens": 300, )";
  const Json shaped = answer(start + R"("json_schema": )" + schema + "}")["choices"][0];
  EXPECT_TRUE(Json::parse(shaped["message"]["content"].get<std::string>())["on"].is_boolean());
  const Json called =
      answer(start + R"("tool_choice": {"type": "function", "function": {"name": "lamp"}}, )" +
             R"("tools": [{"type": "function", "function": {"name": "lamp", "parameters": )" +
             schema + "}}]}")["choices"][0];
  EXPECT_EQ(called["finish_reason"], "tool_calls");
  const Json& call = called["message"]["tool_calls"][0]["function"];
  EXPECT_EQ(call["name"], "lamp");
  EXPECT_TRUE(Json::parse(call["arguments"].get<std::string>())["on"].is_boolean());
}

TEST_F(Batch, AnswersTheGoodLinesAmongBadOnes) {
  const std::vector<std::pair<std::string, std::string>> bad{
      {"{", "the request"},
      {"[1]", "either"},
      {R"({"prompt": "x", "temperature": "hot"})", "\"temperature\" must be a number"},
      {R"({"prompt": "x", "mirostat": 1})", "\"mirostat\" is not supported"},
      {R"({"prompt": "x", "logit_bias": {"900": 1}})", "token id 900"},
      {R"({"prompt": "x", "json_schema": {"properties": {"a": {"not": {"minimum": 1}}}}})", "/a"},
      {R"({"prompt": ")" + std::string(200, 'x') + "\"}", "217 tokens, but the context holds 100"},
  };
  std::string input;
  for (const auto& [line, message] : bad) {
    input += line + "\n{\"prompt\": \"fine\"}\n";
  }
  const Outcome outcome = run_burro(run_batch() + Arguments{"-c", "100"}, input);
  EXPECT_THAT(outcome, is_refusal(1, "7 of 14 requests failed", "line 1"));
  const std::vector<Json> results = parse_lines(outcome.output);
  ASSERT_EQ(results.size(), 2 * bad.size());
  for (size_t index = 0; index < bad.size(); ++index) {
    EXPECT_THAT(results[2 * index]["error"]["message"].get<std::string>(),
                HasSubstr(bad[index].second));
    EXPECT_EQ(results[2 * index + 1]["choices"], answer(R"({"prompt": "fine"})")["choices"]);
  }
}

TEST_F(Batch, RedoesOnlyWhatFailedOrIsNewUnlessTheTemplateChanged) {
  const auto run = [&](const std::string& input, const std::string& chat_template) {
    return run_burro(run_batch() + Arguments{"-o", path_of("out.jsonl"), "--chat-template-file",
                                             folder.write("chat.jinja", chat_template)},
                     input);
  };
  const std::string good = "{\"prompt\": \"good\"}\n";
  EXPECT_THAT(run(good + "bad", "one"), is_refusal(1, "line 2"));
  EXPECT_THAT(run(good + "bad", "two"), is_refusal(1, "line 2"));
  EXPECT_THAT(run("{\"prompt\": \"new\"}\n" + good + good, "two").errors,
              HasSubstr("1 of 3 requests"));
  EXPECT_EQ(parse_lines(read_bytes(path_of("out.jsonl")))[1]["line"], 2);
}

TEST_F(Batch, ResumesAfterAKillAndRedoesALineThatChanged) {
  const std::string output = path_of("out.jsonl");
  const std::string progress = output + ".progress";
  const auto command = [&](const std::string& last_line) {
    const std::string input =
        folder.write("in.jsonl", "{\"prompt\": \"quick\", \"max_tokens\": 2}\n" + last_line);
    return Arguments{"run", model, "--batch", input, "-o", output, "--ignore-eos"};
  };
  Program endless(command(R"({"prompt": "slow", "n": 128})"));
  while (!std::filesystem::exists(progress) || !read_bytes(progress).ends_with("}\n")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  EXPECT_THAT(run_burro(command("")), is_refusal(1, "another run"));
  endless.send(SIGKILL);
  endless.wait();
  EXPECT_FALSE(std::filesystem::exists(output));
  const std::string recorded = read_bytes(progress);
  folder.write("out.jsonl.progress", recorded + "a line that was cut sh");

  const Outcome outcome = run_burro(command(R"({"prompt": "slow", "max_tokens": 1})"));
  EXPECT_THAT(outcome.errors, HasSubstr("1 of 2 requests are already answered"));
  const std::string results = read_bytes(output);
  EXPECT_EQ(parse_lines(results).size(), 2);
  EXPECT_THAT(recorded,
              HasSubstr(parse_lines(results)[0]["choices"][0]["message"]["content"].dump()));
  EXPECT_FALSE(std::filesystem::exists(progress));
}

}  // namespace
}  // namespace burro::testing
