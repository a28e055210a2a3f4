#include "hub/hub.hpp"
#include "hub/selection.hpp"
#include "support/errors.hpp"
#include "support/temporary_folder.hpp"

namespace burro::hub {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::FieldsAre;

Selection pick(const std::set<std::string>& paths, const std::string& quant = "",
               bool without_weights = false) {
  return select_files(paths, {"org/model", quant}, without_weights,
                      testing::TemporaryFolder().path());
}

TEST(ModelNames, MayStartWithTheHubsAddress) {
  for (const char* text : {"org/m-1.5", "hf.co/org/m-1.5", "https://huggingface.co/org/m-1.5/"}) {
    EXPECT_THAT(parse_model_name(text), FieldsAre("org/m-1.5", ""));
  }
  EXPECT_THAT(parse_model_name("hf.co/org/m:q8_0"), FieldsAre("org/m", "q8_0"));
  EXPECT_THAT(parse_model_name("org/m:m.gguf"), FieldsAre("org/m", "m.gguf"));
}

TEST(ModelNames, AreNotMistypedPaths) {
  for (const std::string text :
       {"models/m.gguf", "./m", "../m", "/m", "~/m", "models/m/", "m", "a/b/c", "a/..", "a/b--c",
        "a/b?c", "a/b:", "a/b..c", "a/b.", "a-/b", "a/b.git"}) {
    EXPECT_THAT([&] { parse_model_name(text); }, fails_with(text + " does not exist"));
  }
  EXPECT_THAT([] { parse_model_name(""); }, fails_with("empty"));
}

TEST(ModelNames, GiveWayToExistingPaths) {
  const testing::TemporaryFolder folder;
  const std::string file = folder.write("m:Q4_0.gguf", "");
  EXPECT_EQ(locate_model(file), file);
  EXPECT_EQ(locate_model(folder.path().string(), {.refresh = true}), folder.path());
}

TEST(Quants, MatchWholeLabelsInAnyCase) {
  const std::set<std::string> paths{"M-IQ4_XS.gguf",     "M-Q6_K.gguf", "M-Q6_K_L.gguf",
                                    "M-UD-Q2_K_XL.gguf", "M-bf16.gguf", "m.q4_0_4_4.gguf",
                                    "M-q4_0-Q8_0.gguf",  "m_q5_0.gguf", "mmproj-M-f16.gguf"};
  EXPECT_EQ(pick(paths, "q6_k").gguf, "M-Q6_K.gguf");
  EXPECT_EQ(pick(paths, "BF16").gguf, "M-bf16.gguf");
  EXPECT_EQ(pick(paths, "Q5_0").gguf, "m_q5_0.gguf");
  EXPECT_EQ(pick(paths, "Q2_K_XL").gguf, "M-UD-Q2_K_XL.gguf");
  EXPECT_EQ(pick(paths, "M-Q6_K_L.gguf").gguf, "M-Q6_K_L.gguf");
  for (const char* absent : {"Q4_XS", "F16", "Q4_0", "Q6"}) {
    EXPECT_THAT([&] { pick(paths, absent); },
                fails_with("it has BF16, IQ4_XS, Q4_0_4_4, Q5_0, Q6_K, Q6_K_L, Q8_0, UD-Q2_K_XL"));
  }
}

TEST(Quants, HaveAnOrderOfPreference) {
  std::set<std::string> paths{"imatrix.gguf", "mmproj-Q4_K_M.gguf"};
  for (const char* better : {"some-model.gguf", "m-F16.gguf", "m-Q8_0.gguf", "m-Q4_0.gguf",
                             "draft-m-Q4_K_M.gguf", "m-Q4_K_M.gguf"}) {
    paths.insert(better);
    EXPECT_THAT(pick(paths).files, ElementsAre(better));
  }
}

TEST(Quants, AreNeverACompanionOfTheModel) {
  const std::set<std::string> paths{"model-MTP-Q8_0.gguf", "mtp-m-Q4_K_M.gguf",
                                    "MTP/mtp-m-Q8_0.gguf", "eagle3-m-Q4_K_M.gguf",
                                    "m-Q4_K_M-LoRA.gguf",  "m-Q4_0-vocab.gguf"};
  EXPECT_EQ(pick(paths).gguf, "model-MTP-Q8_0.gguf");
  EXPECT_EQ(pick(paths, "Q8_0").gguf, "model-MTP-Q8_0.gguf");
}

TEST(Quants, NeedEveryShard) {
  const Selection selection = pick({"m-Q8_0-00002-of-00002.gguf"});
  EXPECT_THAT(selection.files,
              ElementsAre("m-Q8_0-00001-of-00002.gguf", "m-Q8_0-00002-of-00002.gguf"));
  EXPECT_EQ(selection.gguf, "m-Q8_0-00001-of-00002.gguf");
}

TEST(Repositories, WithBothFormatsGiveGgufOnlyForAQuant) {
  const std::set<std::string> paths{"config.json", "model.safetensors", "m-Q8_0.gguf"};
  EXPECT_THAT(pick(paths).files, ElementsAre("config.json", "model.safetensors"));
  EXPECT_THAT(pick(paths, "Q8_0").files, ElementsAre("m-Q8_0.gguf"));
  EXPECT_THAT([] { pick({"config.json", "model.safetensors"}, "Q8_0"); }, fails_with("--quant"));
}

TEST(Repositories, WithOtherWeightsStillGiveTheirTokenizer) {
  const std::set<std::string> paths{"config.json", "pytorch_model.bin", "tokenizer.json"};
  EXPECT_THAT([&] { pick(paths); }, fails_with("org/model has neither"));
  EXPECT_THAT(pick(paths, "", true).files, ElementsAre("config.json", "tokenizer.json"));
}

TEST(Selection, TakesTheModulesOfASentenceModelAndAVocabularyList) {
  const std::set<std::string> needed{
      "config.json",         "model.safetensors",         "modules.json",
      "vocab.txt",           "sentence_bert_config.json", "1_Pooling/config.json",
      "2_Dense/config.json", "2_Dense/model.safetensors"};
  std::set<std::string> paths = needed;
  paths.insert({"onnx/config.json", "2_Dense/pytorch_model.bin"});
  EXPECT_EQ(pick(paths).files, needed);
  paths.insert("tokenizer.json");
  EXPECT_FALSE(pick(paths).files.contains("vocab.txt"));
}

}  // namespace
}  // namespace burro::hub
