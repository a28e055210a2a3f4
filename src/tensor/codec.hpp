#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "tensor/element_type.hpp"
#include "tensor/float16.hpp"
#include "tensor/grids.hpp"

namespace burro {

constexpr int max_block_elements = 256;
constexpr int max_block_groups = 16;
constexpr int max_block_grid_indices = 64;

// What BlockCodes::scale holds: the bits of an F16, or a byte e that means 2^(e - 128).
enum class ScaleKind { half, power_of_two };

// What the numbers of a quantized block mean. Element i of group g is
//   scale_of(scale) * multiplier_of(group_scales[g]) * level_of(codes[i])
//     + offset * group_offsets[g].
// A block with a single group has group_scales[0] == 1, and group_offsets[0] == 1 if it has
// offsets.
struct CodeFormat {
  int code_bits;
  int zero_code;
  int group_elements;
  bool has_offsets;
  int group_scale_bits = 8;  // 4 where group scales and offsets are unsigned nibbles
  bool odd_scales = false;
  float scale_factor = 1;  // a power of two
  ScaleKind scale_kind = ScaleKind::half;
  bool has_levels = false;
  std::array<int8_t, 16> levels{};
  // With a grid, bit 3 of a code is its sign, and bits 0 to 2 number its magnitude. The magnitudes
  // of each `grid_elements` codes are an entry of grid_codes().
  int grid_elements = 0;
  int grid_index_bits = 0;

  constexpr int level_of(int code) const { return has_levels ? levels[code] : code - zero_code; }

  constexpr int multiplier_of(int group_scale) const {
    return odd_scales ? 2 * group_scale + 1 : group_scale;
  }

  float scale_of(uint16_t scale) const {
    if (scale_kind == ScaleKind::half) {
      return half_to_float(scale) * scale_factor;
    }
    // The two smallest powers are subnormal floats.
    return std::bit_cast<float>(scale < 2 ? 1 << (21 + scale) : (scale - 1) << 23);
  }
};

// One quantized block as plain integers, with nothing rounded: the common ground of all formats.
struct BlockCodes {
  std::array<uint8_t, max_block_elements> codes;
  std::array<int8_t, max_block_groups> group_scales;
  std::array<int8_t, max_block_groups> group_offsets;
  uint16_t scale;   // see ScaleKind
  uint16_t offset;  // the bits of an F16; K types store it negated in the file
  std::array<uint16_t, max_block_grid_indices> grid_indices;
};

constexpr int code_sign_bit = 8;

// The magnitudes, then their negatives.
constexpr std::array<int8_t, 16> signed_levels(const std::array<int8_t, 8>& magnitudes) {
  std::array<int8_t, 16> levels{};
  for (size_t number = 0; number < magnitudes.size(); ++number) {
    levels[number] = magnitudes[number];
    levels[number | code_sign_bit] = static_cast<int8_t>(-magnitudes[number]);
  }
  return levels;
}

// The values of a 4-bit float, doubled to make them whole.
constexpr std::array<int8_t, 16> doubled_e2m1_levels = signed_levels({0, 1, 2, 3, 4, 6, 8, 12});

namespace codec_detail {

constexpr CodeFormat level_format(const std::array<int8_t, 16>& levels, ScaleKind scale_kind) {
  CodeFormat format{4, 0, 32, false};
  format.scale_kind = scale_kind;
  format.has_levels = true;
  format.levels = levels;
  return format;
}

constexpr CodeFormat grid_format(const std::array<int8_t, 8>& magnitudes, float scale_factor,
                                 int group_elements, int grid_elements, int grid_index_bits) {
  CodeFormat format = level_format(signed_levels(magnitudes), ScaleKind::half);
  format.group_elements = group_elements;
  format.group_scale_bits = 4;
  format.odd_scales = true;
  format.scale_factor = scale_factor;
  format.grid_elements = grid_elements;
  format.grid_index_bits = grid_index_bits;
  return format;
}

}  // namespace codec_detail

// `type` has codes.
constexpr CodeFormat code_format(ElementType type) {
  using namespace codec_detail;
  switch (type) {
    case ElementType::q4_0:
      return {4, 8, 32, false};
    case ElementType::q5_0:
      return {5, 16, 32, false};
    case ElementType::q8_0:
      return {8, 128, 32, false};
    case ElementType::q4_1:
    case ElementType::q4_k:
      return {4, 0, 32, true};
    case ElementType::q5_1:
    case ElementType::q5_k:
      return {5, 0, 32, true};
    case ElementType::q6_k:
      return {6, 32, 16, false};
    case ElementType::q2_k:
      return {2, 0, 16, true, 4};
    case ElementType::q3_k:
      return {3, 4, 16, false};
    case ElementType::tq2_0:
      return {2, 1, 256, false};
    case ElementType::q2_0:
      return {2, 1, 64, false};
    case ElementType::iq4_nl:
    case ElementType::iq4_xs:
      return level_format(iq4_levels, ScaleKind::half);
    case ElementType::mxfp4:
      return level_format(doubled_e2m1_levels, ScaleKind::power_of_two);
    case ElementType::iq2_xxs:
      return grid_format(iq2_magnitudes, 0.125F, 32, 8, 8);
    case ElementType::iq2_xs:
      return grid_format(iq2_magnitudes, 0.125F, 16, 8, 9);
    case ElementType::iq2_s:
      return grid_format(iq2_magnitudes, 0.125F, 16, 8, 10);
    case ElementType::iq3_xxs:
      return grid_format(iq3_xxs_magnitudes, 0.25F, 32, 4, 8);
    case ElementType::iq3_s:
      return grid_format(iq3_s_magnitudes, 1, 32, 4, 9);
    default:
      throw std::invalid_argument("this type has no codes");
  }
}

// `type` has codes. Fills the part of `codes` that it uses. `block` may have any alignment.
void unpack_block(ElementType type, const std::byte* block, BlockCodes& codes);

// Both take float and quantized types, whole blocks, and bytes of any alignment.
// Quantizing turns NaN into zero and saturates at the largest F16. It fails unless can_encode().
void decode(ElementType type, const std::byte* source, std::span<float> values);
void encode(ElementType type, std::span<const float> values, std::byte* destination);

// Whether a matrix can be stored column by column without rounding it again. A grid's index stands
// for several columns at once.
constexpr bool can_skip_columns(ElementType type) {
  return is_float(type) || (has_codes(type) && code_format(type).grid_elements == 0);
}

}  // namespace burro
