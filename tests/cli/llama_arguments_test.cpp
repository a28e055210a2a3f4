#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

class Pasting : public WithModel {
 protected:
  Arguments steady{"--ignore-eos", "--temp", "1", "--seed", "1"};
  Arguments run = Arguments{"run", model, "-n", "16"} + steady;
};

TEST_F(Pasting, ACommandLineMeansWhatBurrosOwnDoes) {
  const Arguments pasted{
      "run",        "-ngl",        "0",           "-p",   "- a\\nb", "-fa",  "--jinja",
      "-m",         model,         "-sys",        "-ngl", "-fa",     "on",   "-ub",
      "512",        "--n_predict", "16",          "-t",   "-1",      "-tb",  "1",
      "-np",        "-1",          "-ctk",        "q8_0", "-ctv",    "q8_0", "--ctx-size=128",
      "--mirostat", "0",           "--typical-p", "1.0",  "-l",      "70+3", "--draft",
      "16",         "--cache-ram", "64"};
  const Outcome outcome = run_burro(pasted + steady);
  EXPECT_EQ(outcome.output, output_of(run + Arguments{"--system", "-ngl", "--cache-type", "q8",
                                                      "--logit-bias", "70+3", "--", "- a\nb"}));
  EXPECT_EQ(outcome.errors, "ignoring what burro has no use for: -fa, --jinja, -fa, -ub\n");
}

TEST_F(Pasting, RawPromptsAndEscapes) {
  EXPECT_EQ(output_of(run + Arguments{"-no-cnv", "--no-escape", "-p", "a\\nb"}),
            output_of(run + Arguments{"--raw", "a\\nb"}));
  EXPECT_EQ(output_of({"run", model, "x", "-r", "\\t", "--grammar", R"(root ::= "a\tb")"}), "a\n");
  EXPECT_EQ(output_of(run + Arguments{"x", "-sysf", folder.write("system", "\uFEFFHush\r\n")}),
            output_of(run + Arguments{"x", "--system", "Hush"}));
}

TEST_F(Pasting, TemplateVariablesReachTheTemplate) {
  const std::string shown = folder.write(
      "shown.jinja", "{{ bos_token }}{{ enable_thinking }} {{ reasoning_effort }} {{ mood }}");
  EXPECT_EQ(output_of(run + Arguments{"x", "--chat-template-file", shown, "-rea", "off",
                                      "--reasoning-effort", "low", "--chat-template-kwargs",
                                      R"({"mood": "calm"})"}),
            output_of(run + Arguments{"--raw", "False low calm"}));
}

TEST_F(Pasting, VariablesGiveWayToFlagsAndToBurrosOwn) {
  const Surroundings container{.variables = {"LLAMA_ARG_MODEL=" + model, "LLAMA_ARG_N_PREDICT=16",
                                             "LLAMA_ARG_PORT=9", "LLAMA_ARG_CTX_SIZE=4",
                                             "BURRO_CONTEXT=64", "LLAMA_ARG_CONTEXT_SHIFT=0"}};
  const Arguments prompt = Arguments{"run", "-p", "x"} + steady;
  EXPECT_EQ(run_burro(prompt, "", container).output, output_of(run + Arguments{"x"}));
  EXPECT_EQ(run_burro(prompt + Arguments{"-m", model, "-n", "3"}, "", container).output,
            output_of(run + Arguments{"x", "-n", "3"}));
  for (const std::string name : {"LLAMA_ARG_CTX_SIZE", "LLAMA_ARG_MMPROJ"}) {
    EXPECT_THAT(run_burro(run, "", {.variables = {name + "=x"}}), is_refusal(2, name));
  }
}

TEST_F(Pasting, NamesAHubModelAndStaysOffline) {
  const std::string snapshot = "hub/models--org--repo/snapshots/" + std::string(40, 'a');
  folder.write("hub/models--org--repo/refs/main", std::string(40, 'a'));
  folder.write(snapshot + "/other-Q4_K_M.gguf", "not this one");
  save(snapshot + "/tiny-F32.gguf");
  const Surroundings home{.variables = {"HF_HOME=" + folder.path().string()}};
  const Arguments rest = Arguments{"--offline", "-n", "16", "-p", "x"} + steady;
  const std::string answer = output_of(run + Arguments{"x"});
  EXPECT_EQ(run_burro(Arguments{"run", "-hf", "org/repo:f32"} + rest, "", home).output, answer);
  EXPECT_EQ(run_burro(Arguments{"run", "-hf", "org/repo", "-hff", "tiny-F32.gguf"} + rest, "", home)
                .output,
            answer);
}

TEST(PastedFlags, ThatWouldChangeTheAnswerAreRefusedByName) {
  const std::vector<std::pair<Arguments, std::string>> mistakes{
      {{"--control-vector", "a.gguf"}, "--control-vector is not implemented"},
      {{"--context-shift"}, "--context-shift"},
      {{"--dry-multiplier", "0.8"}, "--dry-multiplier"},
      {{"--reasoning-format", "none"}, "--reasoning-format"},
      {{"-ctk", "q5_0", "-ctv", "q5_0"}, "-ctk: 'q5_0'"},
      {{"-ctk", "q8_0", "-ctv", "f16"}, "-ctk and -ctv"},
      {{"-hf", "org/repo"}, "-m and -hf"},
      {{"--hf-file", "x.gguf"}, "needs -hf"},
      {{"--chat-template-kwargs", "[1]"}, "JSON object"},
      {{"--port", "1"}, "'--port' is not an option"},
      {{"-ngl"}, "-ngl needs a value"}};
  for (const auto& [flags, culprit] : mistakes) {
    EXPECT_THAT(run_burro(Arguments{"run", "-m", "m"} + flags), is_refusal(2, culprit));
  }
  EXPECT_THAT(run_burro({"run", "-p", "text"}), is_refusal(2, "MODEL"));
  EXPECT_THAT(output_of({"run", "-ngl", "99", "--help"}), HasSubstr("burro run"));
}

}  // namespace
}  // namespace burro::testing
