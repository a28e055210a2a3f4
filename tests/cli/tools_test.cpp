#include <nlohmann/json.hpp>

#include "base/text_file.hpp"
#include "support/byte_vocabulary.hpp"
#include "support/with_model.hpp"

namespace burro::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

using Tools = WithModel;

TEST_F(Tools, TokenizeTakesTextByteForByte) {
  EXPECT_EQ(output_of({"tokenize", model}, "A\r\n"), "[1, 68, 16, 13]\n");
  EXPECT_EQ(output_of({"tokenize", model, "--no-special", "-f", folder.write("text", "A</s>")}),
            "[68, 2]\n");
  EXPECT_EQ(output_of({"tokenize", model, "--no-special"}), "[]\n");
  EXPECT_THAT(run_burro({"tokenize", model}, "\uFEFFA").errors, HasSubstr("byte order mark"));
}

TEST_F(Tools, TokenizeSaysThatItReadsTheTerminal) {
  Program program({"tokenize", model}, {.on_terminal = true});
  program.read_until("Ctrl-D");
  program.type("A\n\x04");
  EXPECT_THAT(program.wait().output, HasSubstr("[1, 68, 13]"));
}

TEST_F(Tools, TemplatePrintsTheExactPrompt) {
  const std::string request =
      folder.write("request.json", R"({"messages": [{"role": "user", "content": "Hi"}]})");
  EXPECT_EQ(output_of({"template", model, "-f", request}), "<s>user:Hi;assistant:");
  EXPECT_THAT(run_burro({"template", model}, "{"), is_refusal(1, "standard input"));
}

TEST_F(Tools, LogitsDoNotDependOnChunks) {
  const auto logits = [&](const Arguments& flags) {
    output_of(Arguments{"logits", model, "--tokens", "[1, 5, 9, 200,7]", "-o", path_of("out.npy")} +
              flags);
    return read_bytes(path_of("out.npy"));
  };
  const std::string whole = logits({});
  EXPECT_THAT(whole, HasSubstr(fmt::format("(5, {}", byte_vocabulary::size)));
  EXPECT_EQ(logits({"--chunk", "2"}), whole);
  EXPECT_NE(logits({"--precise"}), whole);
  EXPECT_NE(logits({"--quant", "Q4_K_M"}), whole);
}

TEST_F(Tools, PerplexityComparesAQuantizedModelWithItsSource) {
  const Arguments perplexity{
      "perplexity", model, "-f", folder.write("text", std::string(100, 'a')), "-c", "32", "--json"};
  const auto alone = nlohmann::json::parse(output_of(perplexity));
  EXPECT_EQ(alone["scored_tokens"], 3 * 15);
  EXPECT_TRUE(alone["kl"].is_null());

  const auto compared = nlohmann::json::parse(
      output_of(perplexity + Arguments{"--quant", "q8_0", "--against", model}));
  EXPECT_EQ(compared["reference_perplexity"], alone["perplexity"]);
  EXPECT_GT(compared["kl"], 0);
  EXPECT_LT(compared["kl"], 0.05);

  const auto byte_cache = nlohmann::json::parse(
      output_of(perplexity + Arguments{"--cache-type", "q8", "--against", model}));
  EXPECT_EQ(byte_cache["reference_perplexity"], alone["perplexity"]);
  EXPECT_GT(byte_cache["kl"], 0);
}

TEST_F(Tools, PerplexityDoesNotDependOnHowTheTextWasSaved) {
  const Arguments perplexity{"perplexity", model, "-f", "-", "-c", "8"};
  std::string from_windows = "\xFF\xFE";
  for (const char letter : std::string_view("one\r\ntwo\r\nthree\r\nfour\r\n")) {
    from_windows += {letter, '\0'};
  }
  EXPECT_EQ(output_of(perplexity, from_windows), output_of(perplexity, "one\ntwo\nthree\nfour\n"));
}

TEST_F(Tools, BenchReportsRatesAndSkipsEmptyParts) {
  const Arguments bench{"bench", model, "-p",         "16", "-n",    "4",
                        "-d",    "70",  "--parallel", "2",  "--json"};
  const auto result = nlohmann::json::parse(output_of(bench));
  for (const char* key : {"prefill_tps", "decode_tps", "load_s", "peak_rss_bytes"}) {
    EXPECT_GT(result.at(key).get<double>(), 0) << key;
  }
  EXPECT_TRUE(
      nlohmann::json::parse(output_of(bench + Arguments{"-p", "0"})).at("prefill_tps").is_null());
}

TEST_F(Tools, InspectShowsAnyArchitectureBrieflyAndHarmlessly) {
  checkpoint.settings.set("general.architecture", std::string("new\x1b[2J"));
  const std::string listing = output_of({"inspect", save("new.gguf")});
  EXPECT_THAT(listing, HasSubstr(R"("new\x1b[2J")"));
  EXPECT_THAT(listing, AllOf(HasSubstr("...] (260 items)"), Not(HasSubstr("<0xFF>"))));
  EXPECT_THAT(listing, ContainsRegex("token_embd.weight +F32 +\\[260, "));
}

}  // namespace
}  // namespace burro::testing
