#include <gtest/gtest.h>

#include "formats/checkpoint.hpp"
#include "support/errors.hpp"
#include "support/sample_files.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

using ::testing::ElementsAre;

class HuggingFace : public ::testing::Test {
 protected:
  HuggingFace() { folder.write("config.json", R"({"hidden_size": 8})"); }

  void write_index(std::string_view weight_map) {
    folder.write("model.safetensors.index.json",
                 fmt::format(R"({{"weight_map": {}}})", weight_map));
  }

  void expect_refusal(const std::string& reason) {
    EXPECT_THAT([&] { open_checkpoint(folder.path()); },
                fails_with(folder.path().string(), reason));
  }

  void expect_refusal_of_tensor(std::string_view fields, const std::string& reason) {
    folder.write("model.safetensors",
                 bytes_of(with_length(fmt::format(R"({{"w": {{{}}}}})", fields)), 1.0F));
    expect_refusal(reason);
  }

  TemporaryFolder folder;
};

TEST_F(HuggingFace, OpensThroughTheFolderOrItsFiles) {
  const std::string header = R"({"__metadata__": {"format": "pt"},
      "a": {"dtype": "BF16", "shape": [2, 1], "data_offsets": [2, 6]},
      "b": {"dtype": "F16", "shape": [], "data_offsets": [0, 2]},
      "mask": {"dtype": "BOOL", "shape": [0], "data_offsets": [6, 6]}}  )";
  folder.write("model.safetensors",
               bytes_of(with_length(header), uint16_t{0x3C00}, uint16_t{0x4000}, uint16_t{0x4040}));
  for (const char* name : {"", "config.json", "model.safetensors"}) {
    const Checkpoint checkpoint = open_checkpoint(folder.path() / name);
    EXPECT_EQ(checkpoint.format, CheckpointFormat::hugging_face);
    EXPECT_TRUE(equivalent(checkpoint.path, folder.path()));
    EXPECT_EQ(checkpoint.settings.get<int64_t>("hidden_size"), 8);
    EXPECT_EQ(checkpoint.tensors.at("a").shape(), (Shape{2, 1}));
    EXPECT_THAT(checkpoint.tensors.at("a").to_floats(), ElementsAre(2, 3));
    EXPECT_THAT(checkpoint.tensors.at("b").to_floats(), ElementsAre(1));
  }
}

TEST_F(HuggingFace, JoinsShardsOnceAllAreRight) {
  write_index(R"({"a": "1.safetensors", "b": "2.safetensors"})");
  folder.write("1.safetensors", safetensors_sample("a", 1));
  expect_refusal("2.safetensors is missing");
  folder.write("2.safetensors", safetensors_sample("c", 2));
  expect_refusal("lists tensor b in 2.safetensors");
  folder.write("2.safetensors", safetensors_sample("b", 2));
  const Checkpoint checkpoint = open_checkpoint(folder.path());
  EXPECT_THAT(checkpoint.tensors.at("a").to_floats(), ElementsAre(1));
  EXPECT_THAT(checkpoint.tensors.at("b").to_floats(), ElementsAre(2));
}

TEST_F(HuggingFace, TheIndexDecidesBetweenTwoCopiesOfATensor) {
  const auto shard = [](const char* own, float value) {
    const std::string header = fmt::format(
        R"({{"both": {{"dtype": "F32", "shape": [], "data_offsets": [0, 4]}},
             "{}": {{"dtype": "F32", "shape": [0], "data_offsets": [4, 4]}}}})",
        own);
    return bytes_of(with_length(header), value);
  };
  folder.write("1", shard("a", 1));
  folder.write("2", shard("b", 2));
  for (const int home : {1, 2}) {
    write_index(fmt::format(R"({{"a": "1", "b": "2", "both": "{}"}})", home));
    EXPECT_THAT(open_checkpoint(folder.path()).tensors.at("both").to_floats(), ElementsAre(home));
  }
}

TEST_F(HuggingFace, RefusesBytesThatBelongToNoTensor) {
  folder.write("model.safetensors", safetensors_sample("a", 1) + "tail");
  expect_refusal("no tensor accounts for 4 B");
  expect_refusal_of_tensor(R"("dtype": "F16", "shape": [1], "data_offsets": [2, 4])",
                           "no tensor accounts for 2 B");
}

TEST_F(HuggingFace, NotesAreStringsOrAbsent) {
  folder.write("model.safetensors", with_length(R"({"__metadata__": null})"));
  EXPECT_TRUE(open_checkpoint(folder.path()).tensors.empty());
  folder.write("model.safetensors", with_length(R"({"__metadata__": {"step": 1}})"));
  expect_refusal("__metadata__");
}

TEST_F(HuggingFace, ShardsMayNotLeaveTheFolder) {
  const TemporaryFolder other;
  const std::filesystem::path outside = other.write("1.safetensors", safetensors_sample("a", 1));
  for (const std::filesystem::path& name : {outside, outside.lexically_relative(folder.path())}) {
    write_index(fmt::format(R"({{"a": "{}"}})", name.string()));
    expect_refusal("not inside its folder");
  }
  write_index(R"({"a": 1})");
  expect_refusal("weight_map");
}

TEST_F(HuggingFace, SaysWhatAFolderLacks) {
  expect_refusal("holds no weights");
  folder.write("adapter_config.json", "{}");
  expect_refusal("an adapter");
  folder.write("pytorch_model.bin", "PK");
  expect_refusal("only as pytorch_model.bin");
  folder.write("model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  expect_refusal("Git LFS pointer");
  remove(folder.path() / "config.json");
  expect_refusal("config.json is missing");
  EXPECT_THAT([&] { open_checkpoint(folder.path() / "absent"); }, fails_with("No such file"));
}

TEST_F(HuggingFace, SettingsNeedNeitherWeightsNorConfig) {
  const auto open = [&] { return open_checkpoint(folder.path(), CheckpointParts::settings_only); };
  EXPECT_EQ(open().settings.get<int64_t>("hidden_size"), 8);
  remove(folder.path() / "config.json");
  EXPECT_TRUE(open().settings.entries().empty());
}

TEST_F(HuggingFace, RefusesImpossibleTensors) {
  expect_refusal_of_tensor(R"("dtype": "F8_E5M2", "shape": [4], "data_offsets": [0, 4])",
                           "unsupported type F8_E5M2");
  expect_refusal_of_tensor(R"("dtype": "f32", "shape": [1], "data_offsets": [0, 4])",
                           "unsupported type f32");
  expect_refusal_of_tensor(R"("dtype": "F32", "shape": [-1], "data_offsets": [0, 4])",
                           "tensor w lacks a valid");
  expect_refusal_of_tensor(R"("dtype": "F32", "shape": [2], "data_offsets": [0, 4])",
                           "do not match F32 [2]");
  expect_refusal_of_tensor(R"("dtype": "F32", "shape": [2], "data_offsets": [0, 8])", "truncated");
  expect_refusal_of_tensor(
      R"("dtype": "F32", "shape": [4611686018427387905], "data_offsets": [0, 4])",
      "tensor w cannot be");
}

}  // namespace
}  // namespace burro::testing
