#include <gmock/gmock.h>

#include "examples.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;

constexpr const char* file_name = "rwkv_vocab_v20230424.txt";
constexpr const char* rwkv_token_list = R"(1 'a' 1
2 'b' 1
3 ' ' 1
4 b'\xc3' 1
5 b'\xa9' 1
6 'ab a' 4
7 '\xe9\u200b' 5
8 '\n\n' 2
9 "'" 1
10 '\'"\\' 3
11 '▁' 3
)";

TEST(Rwkv, TakesTheLongestTokenAtEachPoint) {
  const Tokenizer tokenizer = load_files({{file_name, rwkv_token_list}});
  EXPECT_THAT(tokenizer.encode("ab aab b"), ElementsAre(6, 1, 2, 3, 2));
  EXPECT_THAT(tokenizer.encode("é\u200Bé'\"\\'<s>"), ElementsAre(7, 4, 5, 10, 9, 0));
  EXPECT_EQ(decode(tokenizer, {3, 4, 5, 11, 8, 0}, {.starts_text = true}), " é▁\n\n");
}

TEST(Rwkv, GgufSpellsTokensAsPythonDoes) {
  const Metadata metadata = to_gguf(load_files({{file_name, rwkv_token_list}}), 1);
  EXPECT_THAT(
      metadata.get<Spellings>("tokenizer.ggml.tokens"),
      ElementsAre("<s>", "a", "b", " ", R"(\xc3)", R"(\xa9)", "ab a", R"(\xc3\xa9\xe2\x80\x8b)",
                  R"(\n\n)", "'", R"(\'"\\)", R"(\xe2\x96\x81)", "[PAD12]"));
  const Tokenizer copy = load_gguf(metadata);
  EXPECT_THAT(copy.encode("é\u200Bé'\"\\\n\n"), ElementsAre(7, 4, 5, 10, 8));
  EXPECT_TRUE(copy.ends_generation(0));
  EXPECT_TRUE(copy.ends_generation(8));
}

TEST(Rwkv, TheConfigurationNamesTheFirstToken) {
  const Tokenizer tokenizer =
      load_files({{file_name, rwkv_token_list},
                  {"config.json", R"({"eos_token_id": 2})"},
                  {"tokenizer_config.json", R"({"eos_token": "\n\n", "added_tokens_decoder": {
                      "0": {"content": "<|end_of_text|>"}, "12": {"content": "\n\n"}}})"}});
  EXPECT_THAT(tokenizer.encode("<|end_of_text|>\n\n"), ElementsAre(0, 8));
  EXPECT_TRUE(tokenizer.is_control(0));
  EXPECT_FALSE(tokenizer.ends_generation(2));
}

TEST(Rwkv, BlankLinesAndLineEndsMakeNoDifference) {
  const Tokenizer tokenizer = load_files({{file_name, "\xEF\xBB\xBF\r\n1 'a' 1\r\n\r\n2 ' ' 1 "}});
  EXPECT_THAT(tokenizer.encode("a a"), ElementsAre(1, 2, 1));
}

TEST(Rwkv, AMalformedLineIsAnError) {
  for (const std::string line : {"2", "2 'a'", "x 'a' 1", "2 a 1", "2 'a' 2", R"(2 '\' 1)",
                                 R"(2 '\x4' 1)", R"(2 '\q' 1)", R"(2 '\Uffffffff' 4)"}) {
    const auto load = [&] { load_files({{file_name, "1 'b' 1\n" + line}}); };
    EXPECT_THAT(load, fails_with(file_name, "line 2")) << line;
  }
  EXPECT_THAT([] { load_files({{file_name, "999999999 'a' 1"}}); }, fails_with("out of range"));
  Metadata metadata = to_gguf(load_files({{file_name, "1 'a' 1"}}));
  metadata.set("tokenizer.ggml.tokens", Spellings{"<s>", R"(\x)"});
  EXPECT_THAT([&] { load_gguf(metadata); }, fails_with("token 1", "escape"));
}

}  // namespace
}  // namespace burro::testing
