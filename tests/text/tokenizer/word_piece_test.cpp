#include <gmock/gmock.h>

#include "examples.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;

constexpr EncodeOptions without_frame{.add_special = false};
constexpr const char* token_list = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ncafe\n##s\n,\nCafé\n";

TEST(WordPiece, TakesTheLongestPieceAtEachPoint) {
  const Tokenizer tokenizer = load_folder(word_piece_json());
  EXPECT_THAT(pieces(tokenizer, "abb a"), ElementsAre("[CLS]", "ab", "##b", "a", "[SEP]"));
  EXPECT_THAT(pieces(tokenizer, "abz b", without_frame), ElementsAre("[UNK]", "b"));
}

TEST(WordPiece, ALongWordIsUnknown) {
  const Tokenizer tokenizer = load_folder(word_piece_json());
  EXPECT_EQ(tokenizer.encode(repeated("ß", 200), without_frame).size(), 100U);
  EXPECT_THAT(pieces(tokenizer, repeated("ß", 202), without_frame), ElementsAre("[UNK]"));
}

TEST(WordPiece, DropsCaseAccentsAndControls) {
  const Tokenizer tokenizer = load_folder(word_piece_json());
  EXPECT_THAT(pieces(tokenizer, "CAFÉ\u00A0c\u200Ba\x01\xFF\uFFFDfe\u0301\tb", without_frame),
              ElementsAre("cafe", "cafe", "b"));
}

TEST(WordPiece, ACasedModelKeepsCaseAndAccents) {
  Json json = word_piece_json();
  json["normalizer"]["lowercase"] = false;
  EXPECT_THAT(pieces(load_folder(json), "Café café", without_frame), ElementsAre("Café", "[UNK]"));
  EXPECT_THAT(pieces(load_gguf(to_gguf(load_folder(json))), "Café", without_frame),
              ElementsAre("Café"));
  json["normalizer"]["strip_accents"] = true;
  EXPECT_THAT(pieces(load_gguf(to_gguf(load_folder(json))), "café", without_frame),
              ElementsAre("cafe"));
}

TEST(WordPiece, PunctuationAndIdeographsStandAlone) {
  EXPECT_THAT(pieces(load_folder(word_piece_json()), "a,$b天天a€", without_frame),
              ElementsAre("a", ",", "$", "b", "天", "天", "[UNK]"));
}

TEST(WordPiece, DecodingJoinsPiecesAndSeparatesWords) {
  Json json = word_piece_json();
  const std::vector<Token> tokens = load_folder(json).encode("abb, cafe");
  EXPECT_EQ(decode(load_folder(json), tokens, {.starts_text = true}), "abb, cafe");
  json["decoder"]["cleanup"] = false;
  EXPECT_EQ(decode(load_folder(json), tokens, {.show_control = true, .starts_text = true}),
            "[CLS] abb , cafe [SEP]");
}

TEST(WordPiece, GgufMarksTheStartsOfWords) {
  const Metadata metadata = to_gguf(load_folder(word_piece_json()));
  EXPECT_EQ(metadata.get<std::string>("tokenizer.ggml.model"), "bert");
  EXPECT_THAT(metadata.get<Spellings>("tokenizer.ggml.tokens"),
              ::testing::IsSupersetOf({"[CLS]", "▁ab", "▁b", "b"}));
  EXPECT_THAT(pieces(load_gguf(metadata), "ABB"), ElementsAre("[CLS]", "ab", "##b", "[SEP]"));
}

TEST(WordPiece, AnExportRefusesOtherSteps) {
  Json json = word_piece_json();
  json["normalizer"]["handle_chinese_chars"] = false;
  EXPECT_THAT([&] { to_gguf(load_folder(json)); }, fails_with("other than BERT's"));
  json["model"]["max_input_chars_per_word"] = 200;
  EXPECT_THAT([&] { to_gguf(load_folder(json)); }, fails_with("max_input_chars_per_word"));
  json["model"]["unk_token"] = "<unk>";
  EXPECT_THAT([&] { load_folder(json); }, fails_with("unk_token", "not in the vocabulary"));
}

TEST(WordPiece, AListOfTokensServesAsTheVocabulary) {
  EXPECT_THAT(load_files({{"vocab.txt", token_list}}).encode("Cafés, [MASK]"),
              ElementsAre(2, 5, 6, 7, 4, 3));
  const Tokenizer cased = load_files({{"vocab.txt", token_list},
                                      {"tokenizer_config.json", R"({"do_lower_case": false})"},
                                      {"added_tokens.json", R"({"new": 9})"}});
  EXPECT_THAT(cased.encode("Cafés new", without_frame), ElementsAre(8, 6, 9));
}

TEST(WordPiece, AListMayComeFromAnyEditor) {
  const std::string text = "\xEF\xBB\xBF[UNK]\r\n[CLS] \r\n[SEP]\ra\r\n\r\n";
  const Tokenizer tokenizer = load_files({{"vocab.txt", text}});
  EXPECT_THAT(tokenizer.encode("a z"), ElementsAre(1, 3, 0, 2));
  EXPECT_EQ(tokenizer.size(), 4);
}

TEST(WordPiece, ADoubtfulListIsAnError) {
  const auto loading = [](const std::string& list, const std::string& config = "{}") {
    return [=] { load_files({{"vocab.txt", list}, {"tokenizer_config.json", config}}); };
  };
  EXPECT_THAT(loading(""), fails_with("vocab.txt", "no tokens"));
  EXPECT_THAT(loading("[UNK]\n\n[CLS]"), fails_with("line 2 is blank"));
  EXPECT_THAT(loading("[UNK]\ncaf\xE9"), fails_with("line 2", "UTF-8"));
  EXPECT_THAT(loading("[UNK]\n[CLS]"), fails_with("sep_token", "[SEP]"));
  EXPECT_THAT(loading(token_list, R"({"tokenizer_class": "BertJapaneseTokenizer"})"),
              fails_with("BertJapaneseTokenizer", "tokenizer.json"));
}

}  // namespace
}  // namespace burro::testing
