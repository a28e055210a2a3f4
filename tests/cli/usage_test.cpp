#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

TEST(Usage, HasAVersionAndHelpForEveryCommand) {
  EXPECT_THAT(output_of({"--version"}), MatchesRegex("burro [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  const std::string overview = output_of({"--help"});
  for (const std::string name : {"run", "pull", "inspect", "info", "tokenize", "template", "logits",
                                 "perplexity", "bench", "convert"}) {
    EXPECT_THAT(overview, HasSubstr("  " + name + " "));
    EXPECT_THAT(output_of({name, "--help"}), HasSubstr("burro " + name));
  }
}

TEST(Usage, MistakesExitWithTwoAndAreNamed) {
  const std::vector<std::pair<Arguments, std::string>> mistakes{
      {{}, "command"},
      {{"walk"}, "'walk'"},
      {{"run"}, "MODEL"},
      {{"run", "m", "p", "extra", "words"}, "'extra' is an argument too many"},
      {{"run", "--", "m", "p", "extra"}, "'extra'"},
      {{"run", "m", "p", "--fast", "yes"}, "'--fast' is not an option"},
      {{"run", "m", "--temp"}, "--temp"},
      {{"run", "m", "--temp", "nan"}, "--temp: 'nan'"},
      {{"run", "m", "--temp", "-1"}, "from 0 to"},
      {{"run", "m", "--top-p", "1.5"}, "--top-p"},
      {{"run", "m", "-n", "1e3"}, "whole number"},
      {{"run", "m", "-t", "0"}, "--threads"},
      {{"run", "m", "--seed", "99999999999999999999"}, "--seed"},
      {{"run", "m", "--stop", ""}, "--stop"},
      {{"run", "m", "--memory", "4X"}, "'4X'"},
      {{"run", "m", "--quant", "i32"}, "q8_0"},
      {{"run", "m", "--raw", "--system", "s"}, "--raw"},
      {{"logits", "m", "-o", "f"}, "--tokens"},
      {{"logits", "m", "-o", "f", "--tokens", "1,,2"}, "--tokens"},
      {{"logits", "m", "-o", "f", "--tokens", "1", "--chunk", "0"}, "--chunk"},
      {{"run", "m", "--quant", "iq2_xs"}, "iq4_xs"},
      {{"run", "m", "--cache-type", "q5"}, "q8"},
      {{"bench", "m", "-ngl", "some"}, "--gpu-layers: 'some'"},
      {{"bench", "m", "-p", "-ngl"}, "--prompt: '-ngl'"},
      {{"tokenize", "m", "-ngl", "1"}, "'-ngl' is not an option"},
      {{"convert", "m", "-o", "f", "--type", "q8_0"}, "bf16"},
      {{"convert", "m"}, "--output"}};
  for (const auto& [arguments, culprit] : mistakes) {
    EXPECT_THAT(run_burro(arguments), is_refusal(2, culprit));
  }
}

TEST(Usage, VariablesStandInForEngineOptions) {
  const Surroundings three_threads{
      .variables = {"BURRO_THREADS=3", "BURRO_MEMORY=1.5M", "HWLOC_SYNTHETIC=core:8 pu:1"}};
  EXPECT_THAT(run_burro({"info"}, "", three_threads).output,
              AllOf(HasSubstr("3 (as requested)"), HasSubstr("1.5 MiB")));
  EXPECT_THAT(run_burro({"info", "-t", "5", "--memory", "2MB"}, "", three_threads).output,
              AllOf(HasSubstr("5 (as requested)"), HasSubstr("1.9 MiB")));
  EXPECT_THAT(run_burro({"info"}, "", {.variables = {"BURRO_THREADS=many"}}),
              is_refusal(2, "BURRO_THREADS"));
}

TEST(Usage, LoadsNoPluginsOfHwloc) {
  const Outcome outcome = run_burro({"info"}, "", {.variables = {"HWLOC_PLUGINS_VERBOSE=1"}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, ::testing::Not(HasSubstr("/")));
}

TEST(Usage, AFailedWriteOfTheResultIsAFailure) {
  const TemporaryFolder folder;
  const Surroundings no_room{.output_file = folder.write("output", ""), .max_file_bytes = 4};
  EXPECT_THAT(run_burro({"info"}, "", no_room), is_refusal(1, "standard output"));
}

}  // namespace
}  // namespace burro::testing
