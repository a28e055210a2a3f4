#include <gtest/gtest.h>

#include <numeric>

#include "base/text_file.hpp"
#include "formats/checkpoint.hpp"
#include "formats/gguf_writer.hpp"
#include "formats/npy.hpp"
#include "formats/safetensors.hpp"
#include "support/errors.hpp"
#include "support/sample_files.hpp"
#include "support/temporary_folder.hpp"
#include "tensor/views.hpp"

namespace burro::testing {
namespace {

constexpr auto ignore_progress = [](int64_t /*bytes*/) {};

class Writers : public ::testing::Test {
 protected:
  TemporaryFolder folder;
  const std::filesystem::path path = folder.path() / "out";
  const Weight pair = Weight::from_floats("pair", {1, 2}, std::vector{1.0F, 2.0F});
};

TEST_F(Writers, GgufHasTheTypesThatLlamaCppDemands) {
  Metadata settings;
  settings.set("count", int64_t{7});
  settings.set("negative", int64_t{-1});
  settings.set("large", int64_t{1} << 40);
  settings.set("epsilon", 1e-5);
  settings.set("flag", true);
  settings.set("kinds", std::vector<int64_t>{3});
  settings.set("seeds", std::vector<int64_t>{int64_t{1} << 40});
  settings.set("scores", std::vector{0.5});
  settings.set("tokens", std::vector<std::string>{"a"});
  settings.set("general.alignment", int64_t{64});
  settings.set("split.count", int64_t{2});
  write_gguf(path, settings, {{"a", pair}, {"b", pair}}, ignore_progress);

  constexpr uint64_t one = 1;
  const std::string padded_pair = bytes_of(1.0F, 2.0F, std::string(24, '\0'));
  const GgufSample expected{
      {
          setting("count", type_id::u32, 7),
          setting("negative", type_id::i32, -1),
          setting("large", type_id::u64, one << 40),
          setting("epsilon", type_id::f32, 1e-5F),
          setting("flag", type_id::boolean, true),
          setting("kinds", type_id::array, type_id::i32, one, 3),
          setting("seeds", type_id::array, type_id::u64, one, one << 40),
          setting("scores", type_id::array, type_id::f32, one, 0.5F),
          setting("tokens", type_id::array, type_id::string, one, with_length("a")),
      },
      {tensor("a", {2, 1}), tensor("b", {2, 1}, 0, 32)},
      padded_pair + padded_pair};
  EXPECT_EQ(read_bytes(path), expected.bytes());
}

TEST_F(Writers, GgufKnowsListsOfBooleansAndBytesByTheirKeys) {
  const std::vector<int64_t> list{1, 0};
  Metadata settings;
  settings.set("a.attention.sliding_window_pattern", list);
  settings.set("b.attention.sliding_window_pattern", int64_t{6});
  settings.set("a.attention.recurrent_layers", list);
  settings.set("a.attention.head_count_kv", list);
  settings.set("tokenizer.ggml.precompiled_charsmap", std::vector<int64_t>{200, 0});
  write_gguf(path, settings, {}, ignore_progress);

  constexpr uint64_t two = 2;
  const std::string flags = bytes_of(type_id::boolean, two, true, false);
  const GgufSample expected{{
      setting("a.attention.sliding_window_pattern", type_id::array, flags),
      setting("b.attention.sliding_window_pattern", type_id::u32, 6),
      setting("a.attention.recurrent_layers", type_id::array, flags),
      setting("a.attention.head_count_kv", type_id::array, type_id::i32, two, 1, 0),
      setting("tokenizer.ggml.precompiled_charsmap", type_id::array, type_id::u8, two,
              uint16_t{200}),
  }};
  EXPECT_EQ(read_bytes(path), expected.bytes());
}

TEST_F(Writers, GgufWithQuantizedTensorsStatesTheirVersion) {
  const Weight block =
      Weight::from_bytes("w", ElementType::q8_0, {1, 32}, std::vector<std::byte>(34));
  write_gguf(path, {}, {{"w", block}}, ignore_progress);
  const Metadata settings = open_checkpoint(path).settings;
  EXPECT_EQ(settings.get<int64_t>("general.quantization_version"), 2);
  write_gguf(path, settings, {{"w", block}}, ignore_progress);
  EXPECT_EQ(open_checkpoint(path).settings.entries(), settings.entries());
  EXPECT_EQ(file_size(path), gguf_file_bytes({}, {{"w", block}}));
}

TEST_F(Writers, GgufHasOnlyNamesThatGgmlCanRead) {
  const std::string name(63, 'n');
  write_gguf(path, {}, {{name, pair}}, ignore_progress);
  EXPECT_TRUE(open_checkpoint(path).tensors.contains(name));
  const auto write_longer = [&] { write_gguf(path, {}, {{name + "n", pair}}, ignore_progress); };
  EXPECT_THAT(write_longer, fails_with("63 bytes"));
}

TEST_F(Writers, SafetensorsAlignsEveryTensorWithoutPadding) {
  const Weight flag = Weight::from_bytes("flag", ElementType::boolean, {1}, {std::byte{1}});
  write_safetensors(path, {{"flag", flag}, {"pair", pair}});
  const std::string data = bytes_of(1.0F, 2.0F, true);
  EXPECT_TRUE(read_bytes(path).ends_with(data));
  EXPECT_EQ((file_size(path) - data.size()) % 8, 0);
  Checkpoint checkpoint{};
  read_safetensors(path, checkpoint);
  EXPECT_EQ(checkpoint.tensors.at("pair").to_floats(), pair.to_floats());
}

TEST_F(Writers, GgufStreamsALargeTensorInSteps) {
  std::vector<float> values(1500 * 1024);
  std::iota(values.begin(), values.end(), 0.0F);
  const Weight weight = transposed(Weight::from_floats("w", {1024, 1500}, values));
  std::vector<int64_t> steps;
  write_gguf(path, {}, {{"w", weight}}, [&](int64_t bytes) { steps.push_back(bytes); });
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[0] + steps[1], weight.bytes());
  EXPECT_EQ(open_checkpoint(path).tensors.at("w").to_floats(), weight.to_floats());
}

TEST_F(Writers, AFailedGgufLeavesNothingBehind) {
  const Weight mask = Weight::from_bytes("mask", ElementType::boolean, {1}, {std::byte{1}});
  const auto interrupt = [](int64_t /*bytes*/) { fail("interrupted"); };
  EXPECT_THAT([&] { write_gguf(path, {}, {{"a", pair}}, interrupt); }, fails_with("interrupted"));
  EXPECT_THAT([&] { write_gguf(path, {}, {{"a", mask}}, ignore_progress); }, fails_with("BOOL"));
  EXPECT_THAT(
      [&] {
        write_gguf(path, {}, {{"a", pair}, {"a", pair}}, ignore_progress);
      },
      fails_with("two tensors named a"));
  EXPECT_TRUE(is_empty(folder.path()));
}

TEST_F(Writers, NpyAppearsWholeOnCommit) {
  NpyWriter writer(path, {2, 1});
  writer.write(std::vector{1.5F});
  EXPECT_THROW(writer.commit(), std::logic_error);
  writer.write(std::vector{2.5F});
  EXPECT_FALSE(exists(path));
  writer.commit();
  const std::string header =
      fmt::format("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1, )}");
  EXPECT_EQ(read_bytes(path),
            bytes_of("\x93NUMPY", uint16_t{1}, uint16_t{118}, header, 1.5F, 2.5F));
}

}  // namespace
}  // namespace burro::testing
