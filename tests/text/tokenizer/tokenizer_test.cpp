#include <gmock/gmock.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <random>

#include "examples.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;

Tokenizer with_split(const std::string& pattern, const std::string& behavior = "Removed") {
  Json json = byte_level_json();
  json["pre_tokenizer"] = {
      {"type", "Split"}, {"pattern", {{"Regex", pattern}}}, {"behavior", behavior}};
  return load_folder(json);
}

TEST(Encode, MergesByRankThenFromTheLeft) {
  const Tokenizer tokenizer = load_folder(byte_level_json());
  EXPECT_THAT(pieces(tokenizer, "abc"), ElementsAre("a", "bc"));
  EXPECT_THAT(pieces(tokenizer, "aaaaa"), ElementsAre("aaaa", "a"));
  EXPECT_THAT(pieces(tokenizer, "b   a"), ElementsAre("b", "ĠĠ", "Ġa"));
  EXPECT_THAT(pieces(tokenizer, ""), ElementsAre());
}

TEST(Encode, IgnoreMergesTakesWholeWords) {
  Json json = byte_level_json();
  json["model"]["ignore_merges"] = true;
  EXPECT_THAT(pieces(load_folder(json), "abc"), ElementsAre("abc"));
}

TEST(Encode, ParsesControlTokensOnlyWhenAsked) {
  const Tokenizer tokenizer = load_folder(byte_level_json());
  EXPECT_THAT(pieces(tokenizer, "a<|im_end|><tool>"), ElementsAre("a", "<|im_end|>", "<tool>"));
  EXPECT_THAT(pieces(tokenizer, "<|im_end|><tool>", {.parse_special = false}),
              ElementsAre("<", "|", "i", "m", "_", "e", "n", "d", "|", ">", "<tool>"));
}

TEST(Encode, ScoresNeverMergeIntoAControlToken) {
  const Tokenizer tokenizer = load_gguf(to_gguf(load_folder(sentencepiece_json())));
  EXPECT_THAT(pieces(tokenizer, "<s>", {.add_special = false, .parse_special = false}),
              ElementsAre("▁", "<s", ">"));
}

TEST(Encode, AddedTokensStripSpacesAndRespectWords) {
  const auto with_option = [](const char* option) {
    Json json = byte_level_json();
    json["added_tokens"][2][option] = true;
    return load_folder(json);
  };
  EXPECT_THAT(pieces(with_option("lstrip"), "b\u3000 <tool> "), ElementsAre("b", "<tool>", "Ġ"));
  EXPECT_THAT(pieces(with_option("rstrip"), " <tool>\n b"), ElementsAre("Ġ", "<tool>", "b"));
  EXPECT_THAT(pieces(with_option("single_word"), "<tool>.<tool>b"),
              ElementsAre("<tool>", ".", "<", "t", "o", "o", "l", ">", "b"));
}

TEST(Encode, SentencePieceAddsBosAndASpaceAndFallsBackToBytes) {
  const Tokenizer tokenizer = load_folder(sentencepiece_json());
  EXPECT_TRUE(tokenizer.adds_bos());
  EXPECT_THAT(pieces(tokenizer, "ab aé"), ElementsAre("<s>", "▁", "ab", "▁a", "<0xC3>", "<0xA9>"));
  EXPECT_THAT(pieces(tokenizer, "</s>a", {.add_special = false}), ElementsAre("</s>", "▁a"));
  EXPECT_THAT(pieces(tokenizer, ""), ElementsAre("<s>"));
}

TEST(Encode, NormalizesAroundInvalidBytes) {
  Json json = byte_level_json();
  json["normalizer"] = {{"type", "NFC"}};
  const Tokenizer tokenizer = load_folder(json);
  EXPECT_EQ(tokenizer.encode("e\u0301\xFF"), load_folder(byte_level_json()).encode("\u00E9\xFF"));
}

TEST(Encode, PatternsMeanWhatTheyMeanToOniguruma) {
  EXPECT_THAT(pieces(with_split(R"([a[b]]\u0063)"), "acxbc"), ElementsAre("x"));
  EXPECT_THAT(pieces(with_split("a$"), "abac\nxa\n"), ElementsAre("ab", "a", "c", "x"));
  EXPECT_THAT(pieces(with_split("x*", "Isolated"), "ab"), ElementsAre("a", "b"));
}

TEST(Encode, APatternThatBacktracksWithoutEndIsAnError) {
  const Tokenizer tokenizer = with_split("(a+)+[bc]");
  EXPECT_THAT([&] { tokenizer.encode(repeated("a", 100)); }, fails_with("(a+)+[bc]"));
}

TEST(Encode, AnyBytesRoundTrip) {
  for (const Json& json : {byte_level_json(), sentencepiece_json()}) {
    const Tokenizer tokenizer = load_folder(json);
    const std::string prefix = tokenizer.adds_bos() ? "<s> " : "";
    for (uint32_t seed = 0; seed < 200; ++seed) {
      std::mt19937 random(seed);
      std::string text("\0\xE2\x96 ", 4);
      std::generate_n(std::back_inserter(text), seed, [&] { return static_cast<char>(random()); });
      std::string bytes;
      for (const Token token : tokenizer.encode(text)) {
        bytes += tokenizer.bytes(token);
      }
      ASSERT_EQ(bytes, prefix + text);
    }
  }
}

TEST(Encode, RepetitiveTextTakesLinearTime) {
  Metadata metadata = to_gguf(load_folder(byte_level_json()));
  metadata.set("tokenizer.ggml.normalizer.nfc", true);
  for (const char* family : {"gpt-2", "llama-bpe", "tekken", "deepseek-llm", "deepseek-v3"}) {
    metadata.set("tokenizer.ggml.pre", std::string(family));
    const Tokenizer tokenizer = load_gguf(metadata);
    for (const char* unit : {"a", "A", " ", "7", "\u0301\u0323", "<|im_star"}) {
      const std::string text = repeated(unit, 1 << 18) + "1";
      const std::clock_t start = std::clock();
      EXPECT_FALSE(tokenizer.encode(text).empty());
      EXPECT_LT(std::clock() - start, 5 * CLOCKS_PER_SEC) << family << " on " << unit;
    }
  }
}

TEST(Encode, TheOtherModelsTakeLinearTimeToo) {
  for (const Json& json : {word_piece_json(), unigram_json()}) {
    const Tokenizer tokenizer = load_folder(json);
    for (const char* unit : {"b", "z", " ", ",", "天", "\u0301\u0323", "\xFF"}) {
      const std::string text = repeated(unit, 1 << 18) + "a";
      const std::clock_t start = std::clock();
      EXPECT_FALSE(tokenizer.encode(text, {.add_special = false}).empty());
      EXPECT_LT(std::clock() - start, 5 * CLOCKS_PER_SEC) << unit;
    }
  }
}

TEST(Encode, ThreadsShareATokenizer) {
  const Tokenizer tokenizer = load_folder(byte_level_json());
  const std::string text = repeated("abc aaaa 12 é<tool>", 1 << 16);
  const std::vector<Token> expected = tokenizer.encode(text);
  auto other = std::async(std::launch::async, [&] { return tokenizer.encode(text); });
  EXPECT_EQ(tokenizer.encode(text), expected);
  EXPECT_EQ(other.get(), expected);
}

TEST(Decode, HoldsBackUnfinishedCharacters) {
  Detokenizer detokenizer(load_folder(byte_level_json()));
  EXPECT_EQ(detokenizer.push(0xC3), "");
  EXPECT_EQ(detokenizer.push(0xA9), "é");
  EXPECT_EQ(detokenizer.push(0xC3), "");
  EXPECT_EQ(detokenizer.finish(), "\uFFFD");
}

TEST(Decode, HidesControlTokensUnlessAsked) {
  const Tokenizer tokenizer = load_folder(byte_level_json());
  const std::vector<Token> tokens = tokenizer.encode(" a<|im_end|><tool>");
  EXPECT_EQ(decode(tokenizer, tokens, {.starts_text = true}), " a<tool>");
  EXPECT_EQ(decode(tokenizer, tokens, {.show_control = true}), " a<|im_end|><tool>");
}

TEST(Decode, DropsTheLeadingSpaceOnlyAtTheStartOfAText) {
  const Tokenizer tokenizer = load_folder(sentencepiece_json());
  EXPECT_EQ(decode(tokenizer, tokenizer.encode(" a b"), {.starts_text = true}), " a b");
  EXPECT_EQ(decode(tokenizer, tokenizer.encode("a b")), " a b");
}

TEST(Decode, PaddingAndIdsBeyondTheVocabularyHaveNoText) {
  const Tokenizer tokenizer = load_gguf(to_gguf(load_folder(byte_level_json()), 1));
  const auto end = static_cast<Token>(tokenizer.size());
  EXPECT_EQ(decode(tokenizer, {-1, end - 1, 'a', end}, {.show_control = true}), "a");
  EXPECT_FALSE(tokenizer.ends_generation(end));
  EXPECT_EQ(tokenizer.spelling(end), "");
}

}  // namespace
}  // namespace burro::testing
