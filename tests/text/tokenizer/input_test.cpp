#include <gmock/gmock.h>

#include "examples.hpp"
#include "support/errors.hpp"

namespace burro::testing {
namespace {

// Such as "[CLS] a [SEP] b:1 [SEP]:1".
std::string shown(const Tokenizer& tokenizer, const EncodedInput& input) {
  EXPECT_EQ(input.tokens.size(), input.types.size());
  std::string text;
  for (size_t index = 0; index < input.tokens.size(); ++index) {
    text.append(index > 0 ? " " : "").append(tokenizer.spelling(input.tokens[index]));
    text += input.types[index] != 0 ? fmt::format(":{}", input.types[index]) : "";
  }
  return text;
}

void expect_pair_in_both_formats(const Json& json, const std::string& expected) {
  for (const Tokenizer& tokenizer : {load_folder(json), load_gguf(to_gguf(load_folder(json)))}) {
    EXPECT_EQ(shown(tokenizer, tokenizer.encode_input("a", "b")), expected);
  }
}

Json with_processor(Json json, const char* processor) {
  json["post_processor"] = Json::parse(processor);
  return json;
}

Json xlm_roberta_json() {
  return with_processor(unigram_json(),
                        R"({"type": "RobertaProcessing", "cls": ["<s>", 0], "sep": ["</s>", 1]})");
}

TEST(Input, BertGivesTheSecondTextTypeOne) {
  expect_pair_in_both_formats(word_piece_json(), "[CLS] a [SEP] b:1 [SEP]:1");
}

TEST(Input, RobertaDoublesTheSeparator) {
  expect_pair_in_both_formats(xlm_roberta_json(), "<s> ▁a </s> </s> ▁ b </s>");
  const char* processor = R"({"type": "RobertaProcessing", "cls": ["", 263], "sep": ["", 264]})";
  expect_pair_in_both_formats(with_processor(byte_level_json(), processor),
                              "<|im_start|> a <|im_end|> <|im_end|> b <|im_end|>");
}

TEST(Input, OtherModelsJoinTheTexts) {
  expect_pair_in_both_formats(unigram_json(), "▁a </s> ▁ b </s>");
  expect_pair_in_both_formats(byte_level_json(), "a b:1");
}

TEST(Input, AnOldXlmRobertaFileDoublesTheSeparator) {
  const Metadata current = to_gguf(load_folder(xlm_roberta_json()));
  Metadata old("model.gguf");
  for (const auto& [key, value] : current.entries()) {
    if (key != "tokenizer.ggml.add_sep_token") {
      old.set(key, value);
    }
  }
  const Tokenizer tokenizer = load_gguf(old);
  EXPECT_EQ(shown(tokenizer, tokenizer.encode_input("a", "")), "<s> ▁a </s> </s> </s>");
}

TEST(Input, OneTextLosesItsEnd) {
  const Tokenizer tokenizer = load_folder(word_piece_json());
  const EncodedInput input = tokenizer.encode_input("a b cafe", {}, 4);
  EXPECT_EQ(shown(tokenizer, input), "[CLS] a b [SEP]");
  EXPECT_EQ(input.dropped, 1);
  EXPECT_EQ(tokenizer.encode_input("a b cafe", {}, 5).dropped, 0);
  EXPECT_EQ(shown(tokenizer, tokenizer.encode_input("a", {}, 2)), "[CLS] [SEP]");
}

TEST(Input, TheLongerTextLosesTokensFirst) {
  const Tokenizer tokenizer = load_folder(word_piece_json());
  const auto within_8 = [&](std::string_view first, std::string_view second) {
    return shown(tokenizer, tokenizer.encode_input(first, second, 8));
  };
  EXPECT_EQ(within_8("a", "b b b b b"), "[CLS] a [SEP] b:1 b:1 b:1 b:1 [SEP]:1");
  EXPECT_EQ(within_8("a a a a", "b b b"), "[CLS] a a a [SEP] b:1 b:1 [SEP]:1");
  EXPECT_EQ(within_8("a a a", "b b b"), "[CLS] a a [SEP] b:1 b:1 b:1 [SEP]:1");
  EXPECT_EQ(tokenizer.encode_input("a a a a", "b b b", 8).dropped, 2);
}

TEST(Input, TheConfigurationMayTruncateFromTheLeft) {
  const Tokenizer tokenizer =
      load_folder(word_piece_json(), {{"tokenizer_config.json", R"({"truncation_side": "left"})"}});
  EXPECT_EQ(shown(tokenizer, tokenizer.encode_input("a b cafe", {}, 4)), "[CLS] b cafe [SEP]");
}

TEST(Input, ALimitBelowTheSpecialTokensIsAnError) {
  const Tokenizer tokenizer = load_folder(word_piece_json());
  EXPECT_THAT([&] { tokenizer.encode_input("a", "b", 2); }, fails_with("3 special tokens"));
  EXPECT_THAT([&] { tokenizer.encode_input("a", {}, -1); }, fails_with("-1"));
}

TEST(Input, ACorruptPostProcessorIsAnError) {
  const auto loading_with = [](const std::string& where, const char* value) {
    Json json = unigram_json();
    json[Json::json_pointer("/post_processor" + where)] = Json::parse(value);
    return [json] { load_folder(json); };
  };
  EXPECT_THAT(loading_with("/pair/2/Sequence/id", R"("A")"), fails_with("pair", "each text once"));
  EXPECT_THAT(loading_with("/pair/2/Sequence/type_id", "-1"), fails_with("type_id"));
  EXPECT_THAT(loading_with("/special_tokens/end/ids/0", "99"), fails_with("99", "no token"));
  EXPECT_THAT(loading_with("", R"({"type": "BertProcessing", "cls": []})"), fails_with("cls"));
}

}  // namespace
}  // namespace burro::testing
