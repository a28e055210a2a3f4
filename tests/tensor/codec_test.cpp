#include "tensor/codec.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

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

class BlockFormat : public ::testing::TestWithParam<ReferenceBlock> {
 protected:
  std::vector<float> decoded_block() const {
    std::vector<float> values(traits(type).block_elements);
    decode(type, block.data(), values);
    return values;
  }

  const ElementType type = GetParam().type;
  const std::vector<std::byte> block = from_hex(GetParam().hex);
};

TEST_P(BlockFormat, DecodesAsTheGgufPackageDoes) {
  ASSERT_EQ(block.size(), traits(type).block_bytes);
  const std::vector<float> values = decoded_block();
  const std::array samples{values[0], values[1], values[values.size() / 2], values.back()};
  EXPECT_EQ(samples, GetParam().samples);
  uint64_t digest = 0;
  for (const float value : values) {
    digest = (digest * 31 + std::bit_cast<uint32_t>(value)) % 4294967291;
  }
  EXPECT_EQ(digest, GetParam().digest);
}

TEST_P(BlockFormat, CodesMeanWhatTheirFormatSays) {
  const CodeFormat format = code_format(type);
  BlockCodes codes;
  codes.codes.fill(0xFF);
  unpack_block(type, block.data(), codes);
  const std::vector<float> values = decoded_block();
  for (size_t index = 0; index < values.size(); ++index) {
    const size_t group = index / format.group_elements;
    const float step = half_to_float(codes.scale) * codes.group_scales[group];
    const float base =
        format.has_offsets ? half_to_float(codes.offset) * codes.group_offsets[group] : 0;
    ASSERT_LT(codes.codes[index], 1 << format.code_bits);
    ASSERT_EQ(step * (codes.codes[index] - format.zero_code) + base, values[index]);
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
  const std::map<ElementType, double> peer_errors{{q4_0, 0.086},  {q4_1, 0.0782},  {q5_0, 0.0427},
                                                  {q5_1, 0.0378}, {q8_0, 0.00535}, {q4_k, 0.0713},
                                                  {q5_k, 0.0361}, {q6_k, 0.0177}};
  const std::vector<float> values = normal_values(1 << 16);
  EXPECT_LT(relative_error(values, round_trip(type, values)), peer_errors.at(type) * 1.02);
}

TEST_P(BlockFormat, KeepsConstantBlocks) {
  for (const float value : {0.0F, 1.0F, -0.37F, 60000.0F}) {
    EXPECT_THAT(round_trip(type, std::vector(256, value)),
                Each(FloatNear(value, std::abs(value) / 500)));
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
  EXPECT_NEAR(decoded[0], largest_half, largest_half / 20);
  EXPECT_NEAR(decoded[200], -largest_half, largest_half / 20);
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

INSTANTIATE_TEST_SUITE_P(All, BlockFormat, ::testing::ValuesIn(testing::reference_blocks),
                         [](const auto& test) {
                           return std::string(traits(test.param.type).name);
                         });

TEST(Codec, FloatTypesKeepTheirPrecision) {
  const std::vector<float> values{1.0F, -3.14159274F, 0.1F};
  EXPECT_EQ(round_trip(ElementType::f32, values), values);
  EXPECT_EQ(round_trip(ElementType::f16, values),
            (std::vector{1.0F, -3.140625F, 0.0999755859375F}));
  EXPECT_EQ(round_trip(ElementType::bf16, values), (std::vector{1.0F, -3.140625F, 0.10009765625F}));
}

}  // namespace
}  // namespace burro
