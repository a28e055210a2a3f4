#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "tensor/element_type.hpp"

namespace burro {

constexpr int max_block_elements = 256;
constexpr int max_block_groups = 16;

// What the numbers of a quantized block mean. Element i of group g is
//   scale * group_scales[g] * (codes[i] - zero_code) + offset * group_offsets[g].
// A block with a single group has group_scales[0] == 1, and group_offsets[0] == 1 if it has
// offsets.
struct CodeFormat {
  int code_bits;
  int zero_code;
  int group_elements;
  bool has_offsets;
};

// One quantized block as plain integers, with nothing rounded: the common ground of all formats.
struct BlockCodes {
  std::array<uint8_t, max_block_elements> codes;
  std::array<int8_t, max_block_groups> group_scales;
  std::array<int8_t, max_block_groups> group_offsets;
  uint16_t scale;   // the bits of an F16
  uint16_t offset;  // the bits of an F16; K types store it negated in the file
};

// `type` is quantized.
constexpr CodeFormat code_format(ElementType type) {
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
    default:
      throw std::invalid_argument("only quantized types have codes");
  }
}

// Fills the part of `codes` that the type uses. `block` may have any alignment.
void unpack_block(ElementType type, const std::byte* block, BlockCodes& codes);

// Both take float and quantized types, whole blocks, and bytes of any alignment.
// Quantizing turns NaN into zero and saturates at the largest F16.
void decode(ElementType type, const std::byte* source, std::span<float> values);
void encode(ElementType type, std::span<const float> values, std::byte* destination);

}  // namespace burro
