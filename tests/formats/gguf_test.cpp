#include <gtest/gtest.h>

#include <map>

#include "formats/checkpoint.hpp"
#include "formats/gguf_format.hpp"
#include "support/errors.hpp"
#include "support/sample_files.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::Key;
using Entry = Metadata::Entry;

constexpr uint64_t wide_one = 1;
constexpr uint64_t wide_two = 2;

class Gguf : public ::testing::Test {
 protected:
  Checkpoint open(const GgufSample& sample, CheckpointParts parts = CheckpointParts::everything) {
    return open_checkpoint(folder.write("blob", sample.bytes()), parts);
  }

  void expect_refusal_of_bytes(const std::string& bytes, const std::string& reason) {
    EXPECT_THAT([&] { open_checkpoint(folder.write("blob", bytes)); }, fails_with("blob", reason));
  }

  void expect_refusal(const GgufSample& sample, const std::string& reason) {
    expect_refusal_of_bytes(sample.bytes(), reason);
  }

  // Part `number` of two, from 0, with the tensor "t<number>".
  static std::string part(uint16_t number, int32_t tensors_in_all = 2) {
    return GgufSample{{setting("split.no", type_id::u16, number),
                       setting("split.count", type_id::u16, uint16_t{2}),
                       setting("split.tensors.count", type_id::i32, tensors_in_all)},
                      {tensor(fmt::format("t{}", number), {1})},
                      bytes_of(10.0F + number)}
        .bytes();
  }

  TemporaryFolder folder;
  const fs::path first = folder.path() / "m-00001-of-00002.gguf";
  const fs::path second = folder.path() / "m-00002-of-00002.gguf";
};

TEST_F(Gguf, ReadsEveryScalarType) {
  const Checkpoint checkpoint = open({{
      setting("u8", type_id::u8, uint8_t{255}),
      setting("i8", type_id::i8, int8_t{-1}),
      setting("u16", type_id::u16, uint16_t{65535}),
      setting("i16", type_id::i16, int16_t{-2}),
      setting("u32", type_id::u32, UINT32_MAX),
      setting("i32", type_id::i32, -3),
      setting("u64", type_id::u64, UINT64_MAX),
      setting("i64", type_id::i64, INT64_MIN),
      setting("f32", type_id::f32, 0.5F),
      setting("f64", type_id::f64, 0.1),
      setting("flag", type_id::boolean, true),
      setting("text", type_id::string, with_length("a\nb")),
  }});
  EXPECT_EQ(checkpoint.settings.entries(), (std::vector<Entry>{
                                               {"u8", int64_t{255}},
                                               {"i8", int64_t{-1}},
                                               {"u16", int64_t{65535}},
                                               {"i16", int64_t{-2}},
                                               {"u32", int64_t{UINT32_MAX}},
                                               {"i32", int64_t{-3}},
                                               {"u64", 0x1p64},
                                               {"i64", INT64_MIN},
                                               {"f32", 0.5},
                                               {"f64", 0.1},
                                               {"flag", true},
                                               {"text", std::string("a\nb")},
                                           }));
}

TEST_F(Gguf, ReadsListsAndFlattensNestedOnes) {
  const Checkpoint checkpoint = open({{
      setting("flags", type_id::array, type_id::boolean, wide_two, true, false),
      setting("hashes", type_id::array, type_id::u64, wide_two, wide_one, UINT64_MAX),
      setting("nested", type_id::array, type_id::array, wide_two,
              bytes_of(type_id::f32, wide_one, 1.5F),
              bytes_of(type_id::string, wide_one, with_length("x"))),
  }});
  EXPECT_THAT(
      checkpoint.settings.entries(),
      ElementsAre(Entry("flags", std::vector<int64_t>{1, 0}),
                  Entry("hashes", std::vector<int64_t>{1, -1}), Entry("nested.0", std::vector{1.5}),
                  Entry("nested.1", std::vector<std::string>{"x"})));
}

TEST_F(Gguf, FindsTensorsInBothVersionsAtAnyAlignment) {
  for (const uint32_t version : {2, 3}) {
    const Checkpoint checkpoint = open({{setting("general.alignment", type_id::u32, 256)},
                                        {tensor("a", {1}), tensor("b", {2, 1}, 0, 256)},
                                        bytes_of(1.0F, std::string(252, '\0'), 2.0F, 3.0F),
                                        version,
                                        256});
    EXPECT_EQ(checkpoint.tensors.at("b").shape(), (Shape{1, 2}));
    EXPECT_THAT(checkpoint.tensors.at("b").to_floats(), ElementsAre(2, 3));
  }
}

TEST_F(Gguf, TakesAnyMultipleOfEightAsItsAlignment) {
  const Checkpoint checkpoint = open({{setting("general.alignment", type_id::u32, 24)},
                                      {tensor("a", {1}), tensor("b", {1}, 0, 24)},
                                      bytes_of(1.0F, std::string(20, '\0'), 2.0F),
                                      3,
                                      24});
  EXPECT_THAT(checkpoint.tensors.at("b").to_floats(), ElementsAre(2));
}

TEST_F(Gguf, TakesKeysAsLongAsTheFormatAllows) {
  const std::string key(65535, 'k');
  EXPECT_TRUE(open({{setting(key, type_id::boolean, true)}}).settings.get<bool>(key));
  expect_refusal({{setting(key + "k", type_id::boolean, true)}}, "65535 bytes");
}

TEST_F(Gguf, TakesEmptyTensorsAndAFileWithNeitherTensorsNorPadding) {
  const Checkpoint checkpoint =
      open({{}, {tensor("a", {1}), tensor("none", {0, 3})}, bytes_of(1.0F)});
  EXPECT_EQ(checkpoint.tensors.at("none").shape(), (Shape{3, 0}));
  EXPECT_TRUE(open({.alignment = 1}).tensors.empty());
}

TEST_F(Gguf, SaysWhatOtherFilesAre) {
  expect_refusal(GgufSample{.version = 1}, "GGUF v1");
  expect_refusal(GgufSample{.version = 4}, "GGUF v4");
  expect_refusal(GgufSample{.version = 0x03000000}, "big-endian");
  expect_refusal_of_bytes("version https://git-lfs.github.com/spec/v1\n", "Git LFS");
  expect_refusal_of_bytes("<!doctype html>", "web page");
  expect_refusal_of_bytes("tjgg", "GGML format");
  expect_refusal_of_bytes("", "empty");
  expect_refusal_of_bytes("hello", "not a GGUF file");
}

TEST(GgufTypes, HaveTheIdsOfTheGgufPackage) {
  using enum ElementType;
  const std::map<uint32_t, ElementType> types{
      {0, f32},      {1, f16},     {2, q4_0},     {3, q4_1},    {6, q5_0},    {7, q5_1},
      {8, q8_0},     {10, q2_k},   {11, q3_k},    {12, q4_k},   {13, q5_k},   {14, q6_k},
      {16, iq2_xxs}, {17, iq2_xs}, {18, iq3_xxs}, {19, iq1_s},  {20, iq4_nl}, {21, iq3_s},
      {22, iq2_s},   {23, iq4_xs}, {24, i8},      {25, i16},    {26, i32},    {27, i64},
      {28, f64},     {29, iq1_m},  {30, bf16},    {34, tq1_0},  {35, tq2_0},  {39, mxfp4},
      {40, nvfp4},   {41, q1_0},   {42, q2_0},    {43, f8_e4m3}};
  for (const auto& [id, type] : types) {
    EXPECT_EQ(gguf::element_type_of(id), type);
    EXPECT_EQ(gguf::type_id_of(type), id);
  }
}

TEST_F(Gguf, NamesUnsupportedTypesUnlessOnlySettingsAreWanted) {
  const auto of_type = [](uint32_t id) { return GgufSample{{}, {tensor("w", {256}, id)}}; };
  expect_refusal(of_type(15), "tensor w has the unsupported type Q8_K");
  expect_refusal(of_type(31), "Q4_0_4_4");
  expect_refusal(of_type(139), "IQ4_K (private to ik_llama.cpp)");
  expect_refusal(of_type(9999), "9999");
  EXPECT_TRUE(open(of_type(15), CheckpointParts::settings_only).tensors.empty());
}

TEST_F(Gguf, RefusesImpossibleSettings) {
  const std::string flag = setting("a", type_id::boolean, true);
  std::string deep = setting("a", type_id::array);
  for (int depth = 0; depth < 100'000; ++depth) {
    deep += bytes_of(type_id::array, wide_one);
  }
  expect_refusal({{deep}}, "limit for lists");
  expect_refusal({{setting("a", type_id::array, type_id::u8, wide_one << 60)}}, "limit for lists");
  expect_refusal({{setting("a", type_id::array, type_id::string, wide_one << 20)}}, "truncated");
  expect_refusal({{setting("a", type_id::string, UINT64_MAX)}}, "limit");
  expect_refusal({{setting("a", 13)}}, "unknown type 13");
  expect_refusal({{setting("a\n", type_id::boolean, true)}}, "unprintable");
  expect_refusal({{flag, flag}}, "twice");
  expect_refusal({{setting("general.alignment", type_id::u32, 0)}}, "power of two");
  expect_refusal({{setting("general.alignment", type_id::u32, 12)}}, "multiple of 8");
  expect_refusal({{setting("", type_id::boolean, true)}}, "no name");
}

TEST_F(Gguf, RefusesImpossibleTensors) {
  const std::string data(64, '\0');
  expect_refusal_of_bytes(bytes_of("GGUF", 3, wide_one << 60, uint64_t{0}),
                          "tensors, and the limit");
  expect_refusal({{}, {tensor("w", {wide_one << 32, wide_one << 32})}, data}, "tensor w cannot be");
  expect_refusal({{}, {tensor("w", {0, UINT64_MAX})}, data}, "tensor w cannot be");
  expect_refusal({{}, {tensor("w", {16, 2}, 8)}, data}, "cannot be Q8_0 [2, 16]");
  expect_refusal({{}, {tensor("w", {1}, 0, UINT64_MAX - 31)}, data}, "at offset");
  expect_refusal({{}, {tensor("w", {1, 1, 1, 1, 1})}, data}, "5 dimensions");
  expect_refusal({{}, {tensor("w", {1}, 0, 4)}, data}, "not aligned");
  expect_refusal({{}, {tensor("w", {17})}, data}, "truncated: the last 4 B");
  expect_refusal({{}, {tensor("v", {16}), tensor("w", {16})}, data}, "overlap");
  expect_refusal({{}, {tensor("u", {1}, 0, 32), tensor("v", {1}), tensor("w", {1})}, data},
                 "overlap");
  expect_refusal({{}, {tensor("w", {1}), tensor("w", {1}, 0, 32)}, data}, "second tensor named w");
}

TEST_F(Gguf, OpensSplitFilesThroughAnyPartTheirFolderOrALink) {
  // As in a Hugging Face cache, only the links have the parts' names.
  fs::create_symlink(folder.write("blobs/5e", part(0)), first);
  fs::create_symlink(folder.write("blobs/c7", part(1)), second);
  fs::create_symlink(second.filename(), folder.path() / "latest");
  for (const fs::path& path : {first, second, folder.path(), folder.path() / "latest"}) {
    const Checkpoint checkpoint = open_checkpoint(path);
    EXPECT_EQ(checkpoint.path, first);
    ASSERT_THAT(checkpoint.tensors, ElementsAre(Key("t0"), Key("t1")));
    EXPECT_THAT(checkpoint.tensors.at("t1").to_floats(), ElementsAre(11));
  }
}

TEST_F(Gguf, RefusesSplitFilesThatDoNotBelongTogether) {
  const auto open_first = [&] { open_checkpoint(first); };
  folder.write(first, part(0, 3));
  EXPECT_THAT(open_first, fails_with(second.string(), "missing"));
  EXPECT_NO_THROW(open_checkpoint(first, CheckpointParts::settings_only));
  folder.write(second, part(0));
  EXPECT_THAT(open_first, fails_with("is not part 2 of 2"));
  folder.write(second, part(1));
  EXPECT_THAT(open_first, fails_with("2 tensors instead of 3"));
  expect_refusal_of_bytes(part(0), "one part of a split model");
}

TEST_F(Gguf, AFolderStandsForItsOnlyModel) {
  const fs::path model = folder.write("a.gguf", GgufSample().bytes());
  for (const char* companion :
       {"mmproj-a", "a-MMPROJ", "mtp-a", "a-F16-LoRA", "imatrix", "a-vocab-00001-of-00002"}) {
    folder.write(fmt::format("{}.gguf", companion), "");
  }
  folder.write("config.json", "{}");
  EXPECT_EQ(open_checkpoint(folder.path()).path, model);
  folder.write("b.gguf", "");
  EXPECT_THAT([&] { open_checkpoint(folder.path()); }, fails_with("2 GGUF models", "a.gguf"));
}

}  // namespace
}  // namespace burro::testing
