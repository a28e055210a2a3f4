#include <gmock/gmock.h>

#include <random>

#include "examples.hpp"
#include "support/errors.hpp"
#include "text/tokenizer/character_map.hpp"
#include "text/tokenizer/characters.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;
using tokenizer::CharacterMap;

constexpr EncodeOptions bare{.add_special = false};
constexpr const char* map_key = "tokenizer.ggml.precompiled_charsmap";

// Gives each node's children a block of 256 units of their own.
std::string precompile(const std::map<std::string, std::string>& rules) {
  constexpr uint32_t block = 256;
  std::vector<uint32_t> units(2 * block);
  units[0] = block << 10;
  std::string replacements;
  for (const auto& [from, to] : rules) {
    uint32_t node = 0;
    for (const char byte : from) {
      const auto label = static_cast<uint8_t>(byte);
      node ^= (units[node] >> 10) ^ label;
      if (units[node] == 0) {
        units[node] = (node ^ units.size()) << 10 | label;
        units.resize(units.size() + block);
      }
    }
    units[node] |= 1U << 8;
    units[node ^ (units[node] >> 10)] = 1U << 31 | replacements.size();
    replacements += to + '\0';
  }
  units.insert(units.begin(), units.size() * sizeof(uint32_t));
  return std::string(reinterpret_cast<const char*>(units.data()), units.size() * sizeof(uint32_t)) +
         replacements;
}

std::string example_map() {
  return precompile({{"ａ", "a"}, {"\n", " "}, {"\r", " "}, {"\x01", ""}, {"e\u0301", "é"}});
}

TEST(Unigram, ChoosesTheBestSumOfScores) {
  const Tokenizer tokenizer = load_folder(unigram_json());
  EXPECT_THAT(pieces(tokenizer, "abc  ab"), ElementsAre("▁a", "bc", "▁ab", "</s>"));
  EXPECT_THAT(pieces(tokenizer, " "), ElementsAre("</s>"));
}

TEST(Unigram, ARunOfUnknownCharactersIsOneToken) {
  EXPECT_THAT(pieces(load_folder(unigram_json()), "aé\xFFzb z", bare),
              ElementsAre("▁a", "<unk>", "b", "▁", "<unk>"));
}

TEST(Unigram, MayFallBackToBytes) {
  Json json = unigram_json();
  json["model"]["byte_fallback"] = true;
  for (int byte = 0; byte < 256; ++byte) {
    json["model"]["vocab"].push_back({tokenizer::byte_token_name(byte), 0});
  }
  for (const Tokenizer& tokenizer : {load_folder(json), load_gguf(to_gguf(load_folder(json)))}) {
    EXPECT_THAT(pieces(tokenizer, "aéb", bare), ElementsAre("▁a", "<0xC3>", "<0xA9>", "b"));
    EXPECT_EQ(decode(tokenizer, tokenizer.encode("aéb a"), {.starts_text = true}), "aéb a");
  }
}

TEST(Unigram, NeverFormsAControlTokenFromText) {
  EXPECT_THAT(pieces(load_folder(unigram_json()), "</s>", {false, false}),
              ElementsAre("▁", "<unk>"));
}

TEST(Unigram, EachWayToSqueezeSpacesSurvivesAnExport) {
  const Json squeeze = {{"type", "Replace"}, {"pattern", {{"Regex", " {2,}"}}}, {"content", " "}};
  const Json strip = {{"type", "Strip"}, {"strip_left", false}, {"strip_right", true}};
  for (const char* scheme : {"always", "first", "never"}) {
    for (const Json& steps :
         {Json::array(), Json::array({squeeze}), Json::array({strip, squeeze})}) {
      Json json = unigram_json();
      json["normalizer"] = {{"type", "Sequence"}, {"normalizers", steps}};
      json["pre_tokenizer"] = {
          {"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", scheme}};
      const Tokenizer source = load_folder(json);
      const std::string text = "a   b </s>ab</s>  a  ";
      EXPECT_EQ(load_gguf(to_gguf(source, 2)).encode(text), source.encode(text)) << steps << scheme;
    }
  }
}

TEST(Unigram, GgufCarriesTheCharacterMap) {
  Metadata metadata = to_gguf(load_folder(unigram_json()));
  EXPECT_EQ(metadata.get<std::string>("tokenizer.ggml.model"), "t5");
  const std::string map = example_map();
  metadata.set(map_key, std::vector<int64_t>(map.begin(), map.end()));
  EXPECT_THAT(pieces(load_gguf(to_gguf(load_gguf(metadata))), "ａ\x01ｂ\nａb", bare),
              ElementsAre("▁a", "<unk>", "▁ab"));
  metadata.set(map_key, std::vector<int64_t>{256});
  EXPECT_THAT([&] { load_gguf(metadata); }, fails_with("precompiled_charsmap", "bytes"));
}

TEST(Unigram, ACorruptFileIsAnError) {
  const auto loading_with = [](const char* where, const char* value) {
    Json json = unigram_json();
    json[Json::json_pointer(where)] = Json::parse(value);
    return [json] { load_folder(json); };
  };
  EXPECT_THAT(loading_with("/model/unk_id", "99"), fails_with("unk_id", "99"));
  EXPECT_THAT(loading_with("/model/vocab/4", R"(["a"])"), fails_with("vocab", "not a pair"));
  EXPECT_THAT(loading_with("/model/vocab/4/1", R"("x")"), fails_with("vocab", "not a number"));
  EXPECT_THAT(
      loading_with("/normalizer", R"({"type": "Precompiled", "precompiled_charsmap": "?"})"),
      fails_with("precompiled_charsmap", "base64"));
  EXPECT_THAT(
      loading_with("/normalizer", R"({"type": "Precompiled", "precompiled_charsmap": "AAEAAA=="})"),
      fails_with("tokenizer.json", "cut short"));
}

TEST(CharacterMap, MapsShortGraphemesAsAWhole) {
  const CharacterMap map(example_map());
  EXPECT_EQ(map.apply("ａ\x01z\r\ne\u0301\xFF"), "az é\xFF");
  EXPECT_EQ(map.apply("ａ\u0301"), "a");
  EXPECT_EQ(map.apply("ａ\u0301\u0301"), "a\u0301\u0301");
}

TEST(CharacterMap, ADamagedMapWorksOrIsRefused) {
  EXPECT_THAT(
      [] {
        CharacterMap(precompile({{"a", std::string(99, 'a')}}));
      },
      fails_with("not end"));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = example_map();
    damaged.resize(damaged.size() - random() % 4);
    for (int count = 0; count < 50; ++count) {
      damaged[random() % damaged.size()] = static_cast<char>(random() % 128);
    }
    try {
      EXPECT_LT(CharacterMap(damaged).apply("ａ\r\ne\u0301 text").size(), 1000U);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, 500);
}

}  // namespace
}  // namespace burro::testing
