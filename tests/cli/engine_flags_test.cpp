#include "support/byte_vocabulary.hpp"
#include "support/tiny_model.hpp"
#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

class EngineFlags : public WithModel {
 protected:
  Outcome run(const Arguments& flags, const std::string& command = "run") const {
    const Arguments start = command == "run"
                                ? Arguments{"run",    model, std::string(100, 'x'), "-n", "30",
                                            "--seed", "1",   "--ignore-eos",        "-v"}
                                : Arguments{command, model};
    return run_burro(start + flags, "", {.variables = {"XDG_CACHE_HOME=" + path_of("cache")}});
  }
};

TEST_F(EngineFlags, ChangeNoAnswer) {
  const std::string expected = run({}).output;
  ASSERT_FALSE(expected.empty());
  for (const Arguments& flags : std::vector<Arguments>{{"--no-lookup"},
                                                       {"--draft", model},
                                                       {"--mapped"},
                                                       {"--power", "saver"},
                                                       {"--power", "balanced", "--max-tps", "1000"},
                                                       {"--cache-fallback", "q4"},
                                                       {"--cache-memory", "0"},
                                                       {"--cache-dir", path_of("prompts")}}) {
    EXPECT_EQ(run(flags).output, expected) << flags.front();
  }
  const Outcome restarted = run({"--cache-dir", path_of("prompts")});
  EXPECT_EQ(restarted.output, expected);
  EXPECT_THAT(restarted.errors, HasSubstr("116 tokens reused, 1 computed"));
  EXPECT_THAT(run({"--cache-dir", path_of("prompts"), "--cache-type", "q8"}).errors,
              HasSubstr("0 tokens reused, 117"));
}

TEST_F(EngineFlags, RefuseACapWithoutASensor) {
  const Arguments bare{"run", model, "a", "--sysfs-root", folder.path()};
  EXPECT_THAT(run_burro(bare + Arguments{"--max-temp", "70"}), is_refusal(1, "needs a sensor"));
  EXPECT_THAT(run_burro(bare + Arguments{"--max-watts", "9"}), is_refusal(1, "energy counter"));
  EXPECT_THAT(run({"--sysfs-root", folder.path(), "--json", "-p", "8", "-n", "2"}, "bench").output,
              HasSubstr(R"("decode_joules_per_token": null)"));
}

TEST_F(EngineFlags, RunAModelThatIsLargerThanTheBudget) {
  checkpoint = tiny_llama(
      {.vocabulary = byte_vocabulary::size, .inner_width = 256, .layers = 4, .experts = 32});
  byte_vocabulary::add_to(checkpoint.settings);
  model = save("experts.gguf");
  const Outcome outcome = run({"--memory", "20M"});
  EXPECT_EQ(outcome.output, run({}).output);
  EXPECT_THAT(outcome.errors, HasSubstr("the less used experts are read from the disk"));
  EXPECT_THAT(run({"--memory", "20M"}, "inspect").output,
              HasSubstr("the rest is read as it is needed"));
  EXPECT_THAT(run({}, "inspect").output,
              HasSubstr("32768 tokens (the model's limit), which take 16.0 MiB"));
  EXPECT_THAT(run({"--memory", "1M"}, "inspect").output, HasSubstr("does not fit"));
}

TEST_F(EngineFlags, ConstrainTheAnswer) {
  EXPECT_EQ(run({"--grammar", R"(root ::= "yes" "!"{3})"}).output, "yes!!!\n");
  EXPECT_EQ(run({"--json-schema-file", folder.write("schema.json", R"({"const": 12})")}).output,
            "12\n");
  EXPECT_EQ(run({"--logit-bias", fmt::format("{}+500", byte_vocabulary::token_for('z'))}).output,
            std::string(30, 'z') + "\n");
  EXPECT_THAT(run_burro({"run", model, "x", "--json", "--grammar", "root ::= [a]"}),
              is_refusal(2, "only one of"));
  EXPECT_THAT(run_burro({"run", model, "x", "--grammar", "root ::= missing"}),
              is_refusal(1, "missing"));
}

}  // namespace
}  // namespace burro::testing
