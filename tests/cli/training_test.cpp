#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/text_file.hpp"
#include "support/adapter_file.hpp"
#include "support/byte_vocabulary.hpp"
#include "support/tiny_model.hpp"
#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Json = nlohmann::json;

constexpr const char* closed_turns =
    "{% for message in messages %}{{ message.role }}:{{ message.content }}{{ eos_token }}"
    "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}";

std::string conversation(const std::string& question, const std::string& answer) {
  return Json{
      {"messages",
       {{{"role", "user"}, {"content", question}}, {{"role", "assistant"}, {"content", answer}}}}}
      .dump();
}

class Training : public WithModel {
 protected:
  Training() {
    checkpoint.settings.set("tokenizer.chat_template", std::string(closed_turns));
    model = save("model.gguf");
    for (int number = 0; number < 40; ++number) {
      lines += conversation(std::to_string(number), "hay") + "\n";
    }
    data = folder.write("data.jsonl", lines);
  }

  Arguments finetune(const std::string& output, const Arguments& flags = {}) const {
    return Arguments{"finetune", model, "-f", data, "-o", path_of(output), "--lr", "0.01"} + flags;
  }

  std::string adapter_of(const std::string& output, const Arguments& flags) const {
    output_of(finetune(output, flags + Arguments{"--no-report"}));
    return read_bytes(folder.path() / output / "adapter_model.safetensors");
  }

  static std::string answer(const std::string& path, const Arguments& flags = {}) {
    return output_of(Arguments{"run", path, "77", "--temp", "0", "-n", "8"} + flags);
  }

  std::string logits(const Arguments& flags) const {
    output_of(Arguments{"logits", model, "--tokens", "1,50,60", "-o", path_of("l.npy")} + flags);
    return read_bytes(path_of("l.npy"));
  }

  std::string lines;
  std::string data;
};

TEST_F(Training, WhatIsLearnedSurvivesMergingAndQuantizing) {
  const Json report = Json::parse(output_of(finetune("adapter", {"--epochs", "8", "--json"})));
  EXPECT_LT(report["after"]["perplexity"], report["before"]["perplexity"].get<double>() / 10);
  EXPECT_EQ(report["scored_tokens"], 2 * 4);  // of two answers, with their ends
  EXPECT_NE(answer(model), "hay\n");
  EXPECT_EQ(answer(model, {"--lora", path_of("adapter")}), "hay\n");
  output_of({"merge", model, "--lora", path_of("adapter"), "-o", path_of("merged.gguf")});
  output_of({"quantize", path_of("merged.gguf"), "-o", path_of("small.gguf"), "--type", "q8_0"});
  EXPECT_EQ(answer(path_of("small.gguf")), "hay\n");
}

TEST_F(Training, AQuantizedBaseLearnsToo) {
  output_of({"quantize", model, "-o", path_of("small.gguf"), "--type", "q4_0", "--no-report"});
  model = path_of("small.gguf");
  adapter_of("adapter", {"--epochs", "8"});
  EXPECT_EQ(answer(model, {"--lora", path_of("adapter")}), "hay\n");
}

TEST_F(Training, OnlyTheAssistantsTurnsAreTargets) {
  const std::string turns = R"({"messages": [{"role": "system", "content": "sss"},
      {"role": "user", "content": "</s>"}, {"role": "assistant", "content": "12"},
      {"role": "user", "content": "uuu"}, {"role": "assistant", "content": "345"}]})";
  const std::string held = folder.write(
      "held.jsonl", Json::parse(turns).dump() + "\n" + R"({"prompt": "abc", "completion": "d"})");
  const Json report =
      Json::parse(output_of(finetune("a", {"--steps", "1", "--validation", held, "--json"})));
  EXPECT_EQ(report["scored_tokens"], (2 + 1) + (3 + 1) + (1 + 1));
}

TEST_F(Training, AKilledRunResumesToTheSameAdapter) {
  const Arguments flags{"--steps", "60", "--save-every", "0", "-t", "1"};
  Program program(finetune("killed", flags));
  program.await_message("step 12 of");
  program.send(SIGKILL);
  program.wait();
  EXPECT_THAT(run_burro(finetune("killed", flags)).errors, HasSubstr("resuming after"));
  EXPECT_TRUE(adapter_of("killed", flags) == adapter_of("whole", {"--steps", "60", "-t", "2"}));

  EXPECT_THAT(run_burro(finetune("killed", {"--steps", "2"})),
              is_refusal(1, "other settings", "--restart"));
  output_of(finetune("killed", {"--steps", "2", "--restart"}));
}

// Checkpoints that users have must go on resuming, so a change here needs a migration.
TEST_F(Training, ACheckpointHasTheFormOfVersion1) {
  adapter_of("adapter", {"--steps", "2"});
  const std::string file = read_bytes(folder.path() / "adapter/training_state.safetensors");
  uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, file.data(), sizeof header_bytes);
  const Json header = Json::parse(file.substr(sizeof header_bytes, header_bytes));
  for (const std::string kind : {"value", "first_moment", "second_moment"}) {
    const std::string name =
        kind + ".base_model.model.model.layers.0.self_attn.q_proj.lora_A.weight";
    EXPECT_EQ(header.at(name).at("dtype"), "F32");
  }
  // The version, the steps done, and the hash of the model, the data and the settings.
  std::array<uint64_t, 4> state{};
  const size_t offset = header.at("state").at("data_offsets").at(0);
  std::memcpy(state.data(), &file.at(sizeof header_bytes + header_bytes + offset), sizeof state);
  EXPECT_THAT(state, ::testing::ElementsAre(1, 2, 16820088977080174794U, 18094051003141139992U));
}

TEST_F(Training, AFullDiskLeavesNoBrokenFile) {
  EXPECT_EQ(run_burro(finetune("adapter", {"--steps", "2"}), "", {.max_file_bytes = 10'000}).status,
            1);
  EXPECT_TRUE(std::filesystem::is_empty(path_of("adapter")));
}

TEST_F(Training, HowTheDataWasSavedMakesNoDifference) {
  const std::string expected = adapter_of("plain", {"--steps", "3"});
  std::string saved = "\xEF\xBB\xBF\r\n";
  for (const std::string_view line : split_lines(lines)) {
    saved += fmt::format("{} \r\n \r\n", line);
  }
  data = folder.write("Saved.JSONL", saved);
  EXPECT_TRUE(adapter_of("saved", {"--steps", "3"}) == expected);
}

TEST_F(Training, RecordsThatAreReadAsPlainTextGetAWarning) {
  for (const auto& [name, content] :
       {std::pair{"data.jsonl.txt", lines}, {"data.CSV", "a,b\n" + lines}}) {
    data = folder.write(name, content);
    EXPECT_THAT(run_burro(finetune("adapter", {"--steps", "1", "-c", "32"})).errors,
                ::testing::HasSubstr("is read as plain text"));
  }
}

TEST_F(Training, ABadLineIsNamedBeforeAnythingIsWritten) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"({"messages": [)", "JSON"},
      {"[1]", "expected an object"},
      {R"({"input": "a"})", "expected an object"},
      {R"({"prompt": "a"})", R"("completion" must be)"},
      {R"({"messages": [{"content": "a"}]})", R"("role")"},
      {R"({"messages": [{"role": "user", "content": "a"}]})", "assistant"},
      {R"({"messages": [{"role": "user", "content": "a"}, {"role": "assistant"}]})", "messages[1]"},
      {R"({"messages": [{"role": "Assistant", "content": "a"}]})", R"(the role "Assistant")"},
      {conversation(std::string(100, 'x'), "a"), "context holds 64"},
  };
  for (const auto& [line, cause] : mistakes) {
    data = folder.write("bad.jsonl", lines + "\n" + line);
    EXPECT_THAT(run_burro(finetune("adapter", {"-c", "64"})), is_refusal(1, "line 42", cause));
  }
  data = folder.write("list.json", "[\n" + conversation("a", "b") + "\n]");
  EXPECT_THAT(run_burro(finetune("adapter")), is_refusal(1, "one JSON list"));
  EXPECT_FALSE(std::filesystem::exists(path_of("adapter")));
}

TEST_F(Training, TargetsAreChosenByName) {
  adapter_of("adapter", {"--steps", "1", "--targets", "v_proj,1.mlp.up_proj"});
  EXPECT_THAT(
      Json::parse(read_bytes(path_of("adapter/adapter_config.json")))["target_modules"],
      ::testing::ElementsAre("model.layers.0.self_attn.v_proj", "model.layers.1.mlp.up_proj",
                             "model.layers.1.self_attn.v_proj"));
  EXPECT_THAT(run_burro(finetune("other", {"--targets", "c_attn"})),
              is_refusal(1, "c_attn", "q_proj"));
}

TEST_F(Training, AnAdapterAtScaleZeroChangesNoBit) {
  const std::string adapter = write_adapter(path_of("adapter.gguf"), checkpoint);
  EXPECT_TRUE(logits({"--lora", adapter + ":0"}) == logits({}));
  EXPECT_FALSE(logits({"--lora", adapter}) == logits({}));
  EXPECT_TRUE(logits({"--lora", adapter, "--mapped"}) == logits({"--lora", adapter}));
}

TEST_F(Training, AnotherModelsAdapterIsRefused) {
  adapter_of("adapter", {"--steps", "1"});
  const std::string gguf = write_adapter(path_of("adapter.gguf"), checkpoint);
  for (const TinyShape& shape : {TinyShape{.width = 32}, TinyShape{.layers = 1}}) {
    checkpoint = tiny_llama(shape);
    for (const std::string& adapter : {path_of("adapter"), gguf}) {
      EXPECT_THAT(run_burro({"logits", save("other.gguf"), "--tokens", "1", "-o", path_of("l.npy"),
                             "--lora", adapter}),
                  is_refusal(1, adapter, "another"));
    }
  }
  folder.write("adapter/adapter_config.json", R"({"use_dora": true})");
  EXPECT_THAT(run_burro({"run", model, "a", "--lora", path_of("adapter")}),
              is_refusal(1, "use_dora"));
  EXPECT_THAT(run_burro({"merge", model, "--lora", gguf, "-o", gguf}),
              is_refusal(1, "another output"));
}

TEST_F(Training, DistillingBringsAStudentCloserToItsTeacher) {
  output_of({"prune", model, "-o", path_of("pruned.gguf"), "--ratio", "25%", "--random", "1",
             "--no-report"});
  const Arguments distill{"distill", path_of("pruned.gguf"), "-f", data, "--json",
                          "-o",      path_of("student.gguf")};
  const Json report =
      Json::parse(output_of(distill + Arguments{"--teacher", model, "--epochs", "2"}));
  EXPECT_LT(report["after"]["kl"], report["before"]["kl"].get<double>() / 4);
  EXPECT_THAT(files(), ::testing::Not(::testing::Contains(StartsWith("student.gguf."))));

  auto tokens = checkpoint.settings.get<std::vector<std::string>>("tokenizer.ggml.tokens");
  std::reverse(tokens.begin() + 50, tokens.begin() + 100);
  checkpoint.settings.set("tokenizer.ggml.tokens", tokens);
  EXPECT_THAT(run_burro(distill + Arguments{"--teacher", save("foreign.gguf")}),
              is_refusal(1, "another vocabulary"));
}

}  // namespace
}  // namespace burro::testing
