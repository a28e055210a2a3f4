#include <gmock/gmock.h>

#include <cmath>

#include "examples.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;

constexpr std::string_view sample = " abc aaab 123<s>a é</s> <|im_end|>b<tool>";

std::string key(const char* name) {
  return std::string("tokenizer.ggml.") + name;
}

auto loading_gguf_with(const Json& example, const char* name, const MetadataValue& value) {
  Metadata metadata = to_gguf(load_folder(example));
  metadata.set(key(name), value);
  return [metadata] { load_gguf(metadata); };
}

Json gemma_json() {
  Json json = sentencepiece_json();
  json["normalizer"] = json["normalizer"]["normalizers"][1];
  json["pre_tokenizer"] = Json::parse(
      R"({"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious"})");
  return json;
}

TEST(Gguf, AnExportTokenizesLikeItsSource) {
  Json without_legacy = sentencepiece_json();
  without_legacy["normalizer"] = nullptr;
  without_legacy["pre_tokenizer"] = Json::parse(
      R"({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false})");
  for (const Json& json : {byte_level_json(), sentencepiece_json(), without_legacy, gemma_json(),
                           word_piece_json(), unigram_json()}) {
    const Tokenizer source = load_folder(json);
    const Tokenizer copy = load_gguf(to_gguf(source, 3));
    EXPECT_EQ(copy.encode(sample), source.encode(sample));
    EXPECT_EQ(copy.size(), source.size() + 3);
  }
}

TEST(Gguf, Gemma4KeepsItsMerges) {
  const Tokenizer source = load_folder(gemma_json());
  EXPECT_EQ(to_gguf(source).get<std::string>(key("model")), "llama");
  Metadata metadata("model.gguf");
  metadata.set("general.architecture", std::string("gemma4"));
  export_to_gguf(source, metadata, source.size());
  EXPECT_EQ(metadata.get<std::string>(key("model")), "gemma4");
  EXPECT_THAT(metadata.get<Spellings>(key("merges")), ElementsAre("a b", "▁ a", "< s", "a a"));
  EXPECT_THAT(pieces(load_gguf(metadata), "a ab\n"), ElementsAre("<s>", "a", "▁", "ab", "<0x0A>"));
  EXPECT_EQ(decode(load_gguf(metadata), source.encode(" aé"), {.starts_text = true}), " aé");
}

TEST(Gguf, AnExportLeavesOutAddedTokensWithoutAnEmbedding) {
  const Tokenizer source = load_folder(byte_level_json());
  EXPECT_EQ(load_gguf(to_gguf(source, -1)).size(), source.size() - 1);
}

TEST(Gguf, AnExportKeepsTheStopTokens) {
  const Tokenizer copy = load_gguf(
      to_gguf(load_folder(byte_level_json(), {{"config.json", R"({"eos_token_id": [1, 2, 3]})"}})));
  EXPECT_EQ(copy.eos(), 1);
  EXPECT_TRUE(copy.ends_generation(2));
  EXPECT_TRUE(copy.ends_generation(3));
  EXPECT_FALSE(copy.ends_generation(4));
}

TEST(Gguf, AnExportNamesTheStopTokensThatLlamaCppWouldMiss) {
  const Json json = with_special(byte_level_json(), {"<|user|>", "<|observation|>"});
  const Token user = id_of(load_folder(json), "<|user|>");
  const Json config{{"eos_token_id", {1, user, user + 1}}};
  const Metadata metadata = to_gguf(load_folder(json, {{"config.json", config.dump()}}));
  EXPECT_EQ(metadata.get<int64_t>(key("eot_token_id")), user);
  EXPECT_EQ(metadata.get<int64_t>(key("eom_token_id")), user + 1);
}

TEST(Gguf, SomeModelsImplyThatTokensStripSpaces) {
  const auto pieces_as = [](const char* architecture, const Json& json, std::string_view text) {
    Metadata metadata = to_gguf(load_folder(with_special(json, {"<|end|>", "[MASK]"})));
    metadata.set("general.architecture", std::string(architecture));
    return pieces(load_gguf(metadata), text, {.add_special = false});
  };
  EXPECT_THAT(pieces_as("phi3", sentencepiece_json(), "<|end|>\na"), ElementsAre("<|end|>", "▁a"));
  EXPECT_EQ(pieces_as("phi3", sentencepiece_json(), "<s>\na").size(), 4);
  EXPECT_EQ(pieces_as("llama", sentencepiece_json(), "<|end|>\na").size(), 4);
  EXPECT_EQ(pieces_as("phi3", byte_level_json(), "<|end|>\na").size(), 3);
  EXPECT_THAT(pieces_as("modern-bert", byte_level_json(), "a [MASK]"), ElementsAre("a", "[MASK]"));
}

TEST(Gguf, AnExportOfPhi3HasTheNameByWhichLlamaCppStripsSpaces) {
  Json json = with_special(sentencepiece_json(), {"<|end|>"});
  for (const bool strips : {false, true}) {
    json["added_tokens"].back()["rstrip"] = strips;
    const Tokenizer source = load_folder(json);
    Metadata metadata("model.gguf");
    metadata.set("general.architecture", std::string("phi3"));
    export_to_gguf(source, metadata, source.size());
    EXPECT_EQ(metadata.find<std::string>("general.name") == "phi3", strips);
  }
}

TEST(Gguf, MetaspaceWithSplitsIsWrittenAsMmbert) {
  Json json = gemma_json();
  json["pre_tokenizer"] = Json::parse(R"({"type": "Metaspace", "replacement": "▁"})");
  const Tokenizer source = load_folder(json);
  EXPECT_EQ(to_gguf(source).get<std::string>(key("pre")), "mmbert");
  EXPECT_EQ(load_gguf(to_gguf(source)).encode(sample), source.encode(sample));
}

TEST(Gguf, WholeWordsChooseTheNameOnlyWhereTheyMatter) {
  const auto name_for = [](const Json& json) {
    Metadata metadata = to_gguf(load_folder(json));
    metadata.set(key("pre"), std::string("inkling2"));
    return to_gguf(load_gguf(metadata)).get<std::string>(key("pre"));
  };
  Json json = byte_level_json();
  EXPECT_EQ(name_for(json), "granite-embed-multi-97m");
  json["model"]["merges"].push_back("a bc");
  EXPECT_EQ(name_for(json), "gpt-4o");
}

TEST(Gguf, EachFamilyIsFoundAgainByItsSteps) {
  Metadata metadata = to_gguf(load_folder(byte_level_json()));
  EXPECT_EQ(metadata.get<std::string>(key("pre")), "gpt-2");
  for (const std::string name :
       {"smollm", "llama-bpe", "dbrx", "laguna", "exaone-moe", "tiny_aya", "tekken-num3",
        "superbpe", "qwen2", "qwen35", "seed-coder", "minicpm5", "tekken", "gpt-4o", "deepseek-llm",
        "deepseek-coder", "deepseek-v3", "falcon", "default"}) {
    metadata.set(key("pre"), name);
    EXPECT_EQ(to_gguf(load_gguf(metadata)).get<std::string>(key("pre")), name);
  }
}

TEST(Gguf, AnExportRefusesWhatTheFormatCannotSay) {
  Json json = byte_level_json();
  EXPECT_THAT([&] { to_gguf(load_folder(json), -4); }, fails_with("embedding rows"));
  json["normalizer"] = {{"type", "NFKD"}};
  EXPECT_THAT([&] { to_gguf(load_folder(json)); }, fails_with("tokenizer.json", "normalizer"));
  json["pre_tokenizer"]["use_regex"] = false;
  EXPECT_THAT([&] { to_gguf(load_folder(json)); }, fails_with("tokenizer.ggml.pre"));
}

TEST(Gguf, FlagsAddBosAndEos) {
  Metadata metadata = to_gguf(load_folder(sentencepiece_json()));
  metadata.set(key("add_bos_token"), false);
  metadata.set(key("add_eos_token"), true);
  metadata.set(key("add_space_prefix"), false);
  EXPECT_THAT(pieces(load_gguf(metadata), "a a"), ElementsAre("a", "▁a", "</s>"));
}

TEST(Gguf, ACorruptHeaderIsAnError) {
  const Json bytes = byte_level_json();
  EXPECT_THAT([] { load_gguf(Metadata("model.gguf")); }, fails_with("holds no tokenizer"));
  EXPECT_THAT(loading_gguf_with(bytes, "model", std::string("plamo2")),
              fails_with("model.gguf", "plamo2"));
  EXPECT_THAT(loading_gguf_with(bytes, "pre", std::string("a\nb")), fails_with("pre", R"(a\x0ab)"));
  EXPECT_THAT(loading_gguf_with(bytes, "eos_token_id", int64_t{999}),
              fails_with("eos_token_id", "999"));
  EXPECT_THAT(loading_gguf_with(bytes, "add_bos_token", true), fails_with("add_bos_token"));
  EXPECT_THAT(loading_gguf_with(bytes, "merges", Spellings{"a z"}), fails_with("merge 0", "az"));
  EXPECT_THAT(loading_gguf_with(bytes, "merges", int64_t{1}), fails_with("merges"));
  EXPECT_THAT(loading_gguf_with(bytes, "token_type", std::vector<int64_t>{1}),
              fails_with("1 entries"));
  EXPECT_THAT(loading_gguf_with(bytes, "normalizer.strip_accents", true),
              fails_with("strip_accents"));

  const Json scored = sentencepiece_json();
  const size_t count = scored["model"]["vocab"].size();
  EXPECT_THAT(loading_gguf_with(scored, "token_type", std::vector<int64_t>(count, 9)),
              fails_with("unknown type 9"));
  EXPECT_THAT(loading_gguf_with(scored, "scores", std::vector<double>(count, std::nan(""))),
              fails_with("not a number"));
  EXPECT_THAT(loading_gguf_with(scored, "tokens", Spellings(count, std::string(5000, 'a'))),
              fails_with("longer than the limit"));
}

}  // namespace
}  // namespace burro::testing
