#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "formats/checkpoint.hpp"
#include "support/sample_files.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

constexpr int random_rounds = 1500;

struct Target {
  std::string label;
  std::string file_name;
  std::string content;
};

std::vector<Target> targets() {
  const GgufSample gguf{
      {setting("general.alignment", type_id::u32, 32),
       setting("split.count", type_id::u16, uint16_t{0}),
       setting("tokens", type_id::array, type_id::string, uint64_t{1}, with_length("ab")),
       setting("nested", type_id::array, type_id::array, uint64_t{1}, type_id::f32, uint64_t{1},
               1.0F)},
      {tensor("a", {8}), tensor("b", {32, 2}, 8, 32)},
      std::string(32 + 2 * 34, '\1')};
  return {
      {"gguf", "model.gguf", gguf.bytes()},
      {"safetensors", "1.safetensors", safetensors_sample("a", 1)},
      {"index", "model.safetensors.index.json", R"({"weight_map": {"a": "1.safetensors"}})"},
      {"config", "config.json", R"({"a": [NaN, -Infinity, null], "b": {"c": ["\u00e9\"", 1e9]}})"},
  };
}

// Any exception but an Error fails these tests, as does a crash.
class Corruption : public ::testing::TestWithParam<Target> {
 protected:
  Corruption() {
    for (const Target& target : targets()) {
      folder_.write(target.file_name, target.content);
    }
  }

  // Whether the model opens, and all of it can be read, with `content` in the target's place.
  bool opens_with(std::string_view content) {
    // Overwriting would make some file systems wait for the disk.
    remove(folder_.path() / GetParam().file_name);
    const std::filesystem::path path = folder_.write(GetParam().file_name, content);
    try {
      for (const auto& [name, weight] : open_checkpoint(path).tensors) {
        weight.to_floats();
      }
      return true;
    } catch (const Error& error) {
      const std::string_view message = error.what();
      EXPECT_TRUE(utf8::is_valid(message) && message.find('\n') == message.npos) << message;
      return false;
    }
  }

  const std::string original = GetParam().content;

 private:
  TemporaryFolder folder_;
};

TEST_P(Corruption, EveryTruncationIsAnError) {
  ASSERT_TRUE(opens_with(original));
  for (size_t length = 0; length < original.size(); ++length) {
    EXPECT_FALSE(opens_with(original.substr(0, length))) << length;
  }
}

TEST_P(Corruption, ChangedBytesGiveOneLineOrAModel) {
  constexpr std::string_view telling_bytes{"\0\1\x7F\x80\xFF\n\"\\-9[{", 12};
  std::mt19937 random(1);
  int refusals = 0;
  for (int round = 0; round < random_rounds; ++round) {
    std::string content = original;
    for (int change = 0; change <= round % 3; ++change) {
      char& byte = content[random() % content.size()];
      byte = round % 2 == 0 ? telling_bytes[random() % telling_bytes.size()]
                            : static_cast<char>(byte ^ (1 << random() % 8));
    }
    refusals += opens_with(content) ? 0 : 1;
  }
  EXPECT_GT(refusals, random_rounds / 4);
}

INSTANTIATE_TEST_SUITE_P(Files, Corruption, ::testing::ValuesIn(targets()),
                         [](const auto& test) { return test.param.label; });

}  // namespace
}  // namespace burro::testing
