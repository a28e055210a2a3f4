#include "tensor/codec.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "reference_blocks.hpp"
#include "tensor/block_layout.hpp"
#include "tensor/float16.hpp"

namespace burro {
namespace {

using ::testing::Each;
using ::testing::FloatNear;
using testing::ReferenceBlock;

std::vector<std::byte> from_hex(std::string_view hex) {
  std::vector<std::byte> bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    bytes.push_back(static_cast<std::byte>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16)));
  }
  return bytes;
}

std::vector<float> normal_values(size_t count) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal(0, 0.02F);
  std::vector<float> values(count);
  std::generate(values.begin(), values.end(), [&] { return normal(random); });
  return values;
}

// Through bytes at an odd address.
std::vector<float> round_trip(ElementType type, std::vector<float> values) {
  std::vector<std::byte> bytes(1 + byte_size(type, std::ssize(values)), std::byte{0xFF});
  encode(type, values, &bytes[1]);
  decode(type, &bytes[1], values);
  return values;
}

double relative_error(const std::vector<float>& values, const std::vector<float>& decoded) {
  double error = 0;
  double total = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    error += std::pow(decoded[index] - values[index], 2);
    total += std::pow(values[index], 2);
  }
  return std::sqrt(error / total);
}

class AnyFormat : public ::testing::TestWithParam<ReferenceBlock> {
 protected:
  std::vector<float> decoded_block() const {
    std::vector<float> values(block.size() / traits(type).block_bytes *
                              traits(type).block_elements);
    decode(type, block.data(), values);
    return values;
  }

  const ElementType type = GetParam().type;
  const std::vector<std::byte> block = from_hex(GetParam().hex);
};

class BlockFormat : public AnyFormat {};  // with codes
class GridFormat : public AnyFormat {};

TEST_P(AnyFormat, DecodesAsTheGgufPackageDoes) {
  ASSERT_EQ(block.size() % traits(type).block_bytes, 0);
  const std::vector<float> values = decoded_block();
  const std::array samples{values[0], values[1], values[values.size() / 2], values.back()};
  EXPECT_EQ(samples, GetParam().samples);
  uint64_t digest = 0;
  for (const float value : values) {
    digest = (digest * 31 + std::bit_cast<uint32_t>(value)) % 4294967291;
  }
  EXPECT_EQ(digest, GetParam().digest);
}

TEST_P(AnyFormat, DecodesEachBlockOfARowAtAnyAddress) {
  std::vector<std::byte> row(1 + 2 * block.size());
  std::copy_backward(block.begin(), block.end(), row.end());
  const std::vector<float> expected = decoded_block();
  std::vector<float> values(2 * expected.size(), 1);
  decode(type, &row[1], values);
  EXPECT_THAT(std::vector(values.begin(), values.begin() + expected.size()), Each(0));
  EXPECT_THAT(std::vector(values.begin() + expected.size(), values.end()),
              ::testing::Pointwise(::testing::NanSensitiveFloatEq(), expected));
}

TEST_P(GridFormat, IndicesNameTheMagnitudesOfTheCodes) {
  const CodeFormat format = code_format(type);
  BlockCodes codes;
  unpack_block(type, block.data(), codes);
  for (int index = 0; index < traits(type).block_elements; ++index) {
    const int point = codes.grid_indices[index / format.grid_elements];
    const int element = index % format.grid_elements;
    ASSERT_LT(point, 1 << format.grid_index_bits);
    const uint32_t number = (grid_codes(type)[point] >> (element % 4 * 8 + element / 4 * 4)) & 15;
    ASSERT_EQ(codes.codes[index] & ~code_sign_bit, number);
  }
}

TEST_P(BlockFormat, CodesMeanWhatTheirFormatSays) {
  const CodeFormat format = code_format(type);
  BlockCodes codes;
  codes.codes.fill(0xFF);
  unpack_block(type, block.data(), codes);
  const std::vector<float> values = decoded_block();
  for (size_t index = 0; index < values.size(); ++index) {
    const size_t group = index / format.group_elements;
    const float step =
        format.scale_of(codes.scale) * format.multiplier_of(codes.group_scales[group]);
    const float base =
        format.has_offsets ? half_to_float(codes.offset) * codes.group_offsets[group] : 0;
    ASSERT_LT(codes.codes[index], 1 << format.code_bits);
    ASSERT_EQ(step * format.level_of(codes.codes[index]) + base, values[index]);
  }
}

TEST_P(BlockFormat, PackingUndoesUnpacking) {
  std::mt19937 random(2);
  std::vector<std::byte> original(block.size());
  std::vector<std::byte> repacked(block.size());
  for (int round = 0; round < 200; ++round) {
    std::generate(original.begin(), original.end(),
                  [&] { return static_cast<std::byte>(random()); });
    BlockCodes codes{};
    unpack_block(type, original.data(), codes);
    block_layout::with_format(type, [&](auto format) { format.pack(codes, repacked.data()); });
    ASSERT_EQ(repacked, original);
  }
}

TEST_P(BlockFormat, QuantizesAsWellAsLlamaCpp) {
  // What ggml_quantize_chunk reaches on normally distributed values.
  using enum ElementType;
  const std::map<ElementType, double> peer_errors{
      {q4_0, 0.086},    {q4_1, 0.0782},   {q5_0, 0.0427}, {q5_1, 0.0378},   {q8_0, 0.00535},
      {q4_k, 0.0713},   {q5_k, 0.0361},   {q6_k, 0.0177}, {q2_k, 0.297},    {q3_k, 0.151},
      {iq4_nl, 0.0762}, {iq4_xs, 0.0767}, {mxfp4, 0.115}, {tq2_0, 0.811},   {q2_0, 0.716},
      {iq2_xxs, 0.344}, {iq2_xs, 0.3},    {iq2_s, 0.266}, {iq3_xxs, 0.212}, {iq3_s, 0.167}};
  const std::vector<float> values = normal_values(1 << 16);
  EXPECT_LT(relative_error(values, round_trip(type, values)), peer_errors.at(type) * 1.02);
}

TEST_P(BlockFormat, KeepsConstantBlocks) {
  // Powers of two are coarse scales, and not every grid has a point of large, equal magnitudes.
  const bool is_coarse = type == ElementType::mxfp4 || code_format(type).grid_elements != 0;
  EXPECT_THAT(round_trip(type, std::vector(256, 0.0F)), Each(0));
  for (const float value : {1.0F, -0.37F, 60000.0F}) {
    const std::vector values(256, value);
    EXPECT_LT(relative_error(values, round_trip(type, values)), is_coarse ? 0.35 : 0.002) << value;
  }
}

// Three grids have no point with only their largest magnitude.
TEST(Codec, ConstantBlocksGetTheFurthestCode) {
  using enum ElementType;
  const std::map<ElementType, int> furthest_levels{
      {q4_0, -8},  {q4_1, 15},  {q5_0, -16}, {q5_1, 31},   {q8_0, -127},   {q4_k, 15},
      {q5_k, 31},  {q6_k, -32}, {q2_k, 3},   {q3_k, -4},   {iq4_nl, -127}, {iq4_xs, -127},
      {mxfp4, 12}, {tq2_0, 2},  {q2_0, 2},   {iq2_xs, 43}, {iq2_s, 43}};
  for (const auto& [type, level] : furthest_levels) {
    std::vector<std::byte> bytes(traits(type).block_bytes);
    encode(type, std::vector(traits(type).block_elements, 1.5F), bytes.data());
    BlockCodes codes;
    unpack_block(type, bytes.data(), codes);
    for (int index = 0; index < traits(type).block_elements; ++index) {
      ASSERT_EQ(code_format(type).level_of(codes.codes[index]), level) << traits(type).name;
    }
  }
}

TEST_P(BlockFormat, QuantizesNanAsZero) {
  std::vector<float> zeroed = normal_values(256);
  std::vector<float> broken = zeroed;
  zeroed[3] = 0;
  broken[3] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(round_trip(type, broken), round_trip(type, zeroed));
}

TEST_P(BlockFormat, SaturatesHugeValues) {
  std::vector<float> values = normal_values(256);
  values[0] = std::numeric_limits<float>::infinity();
  values[200] = -std::numeric_limits<float>::max();
  const std::vector<float> decoded = round_trip(type, values);
  // A grid has no zeros to put beside a huge value, so the best fit shrinks it.
  const float tolerance = largest_half * (code_format(type).grid_elements != 0 ? 0.6F : 0.05F);
  EXPECT_NEAR(decoded[0], largest_half, tolerance);
  EXPECT_NEAR(decoded[200], -largest_half, tolerance);
}

TEST_P(BlockFormat, StaysFiniteForValuesOfAnySize) {
  std::mt19937 random(3);
  for (int exponent = -150; exponent < 130; ++exponent) {
    std::vector<float> values = normal_values(512);
    for (float& value : values) {
      value = std::ldexp(value, exponent + static_cast<int>(random() % 8));
    }
    ASSERT_THAT(round_trip(type, values), Each(FloatNear(0, 2 * largest_half))) << exponent;
  }
}

template <class Predicate>
auto blocks_of(Predicate is_wanted) {
  std::vector<ReferenceBlock> blocks(testing::reference_blocks.begin(),
                                     testing::reference_blocks.end());
  std::erase_if(blocks, [&](const ReferenceBlock& block) { return !is_wanted(block.type); });
  return ::testing::ValuesIn(blocks);
}

bool has_grid(ElementType type) {
  return has_codes(type) && code_format(type).grid_elements != 0;
}

std::string type_name(const ::testing::TestParamInfo<ReferenceBlock>& test) {
  return std::string(traits(test.param.type).name);
}

INSTANTIATE_TEST_SUITE_P(All, AnyFormat, blocks_of(is_quantized), type_name);
INSTANTIATE_TEST_SUITE_P(All, BlockFormat, blocks_of(has_codes), type_name);
INSTANTIATE_TEST_SUITE_P(All, GridFormat, blocks_of(has_grid), type_name);

TEST(Codec, EveryQuantizedTypeHasAReferenceBlock) {
  EXPECT_EQ(std::count_if(type_table.begin(), type_table.end(),
                          [](const TypeTraits& entry) { return is_quantized(entry.type); }),
            testing::reference_blocks.size());
}

TEST(Codec, GridsAreThoseOfTheGgufPackage) {
  const auto digest_of = [](ElementType type, size_t entries) {
    uint64_t digest = 0;
    for (const uint32_t word : std::span(grid_codes(type), entries)) {
      digest = (digest * 31 + word) % 4294967291;
    }
    return digest;
  };
  EXPECT_EQ(digest_of(ElementType::iq2_xxs, 256), 4239457955);
  EXPECT_EQ(digest_of(ElementType::iq2_xs, 512), 2979990938);
  EXPECT_EQ(digest_of(ElementType::iq2_s, 1024), 3408035402);
  EXPECT_EQ(digest_of(ElementType::iq3_xxs, 256), 3689787758);
  EXPECT_EQ(digest_of(ElementType::iq3_s, 512), 418044381);
  EXPECT_EQ(digest_of(ElementType::iq1_s, 2048), 1838810719);
}

TEST(Codec, TernaryValuesStayAsTheyAre) {
  std::vector<float> values = normal_values(256);
  for (float& value : values) {
    value = std::abs(value) < 0.01F ? 0 : std::copysign(0.375F, value);
  }
  EXPECT_EQ(round_trip(ElementType::tq2_0, values), values);
  EXPECT_EQ(round_trip(ElementType::q2_0, values), values);
}

TEST(Codec, NamesATypeThatItCannotWrite) {
  EXPECT_THAT([] { round_trip(ElementType::iq1_s, normal_values(256)); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("IQ1_S")));
}

TEST(Codec, FloatTypesKeepTheirPrecision) {
  const std::vector<float> values{1.0F, -3.14159274F, 0.1F};
  EXPECT_EQ(round_trip(ElementType::f32, values), values);
  EXPECT_EQ(round_trip(ElementType::f16, values),
            (std::vector{1.0F, -3.140625F, 0.0999755859375F}));
  EXPECT_EQ(round_trip(ElementType::bf16, values), (std::vector{1.0F, -3.140625F, 0.10009765625F}));
}

}  // namespace
}  // namespace burro
