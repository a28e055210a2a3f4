#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/arithmetic.hpp"
#include "tensor/codec.hpp"

// How weights lie in memory, whatever the instruction set.
//
// A panel interleaves 16 rows, so that one vector lane is one output and nothing is ever summed
// across lanes. A float panel is [column][row]; for F16 and BF16 it follows a header of each row's
// largest magnitude, in float32. A panel of codes is a series of blocks:
//
//   scales [row] and offsets [row]       F16 or an exponent byte; offsets only if the type has them
//   group scales [group][row]            int8; only if a block has several groups
//   group offsets [group / 2][row][2]    int8; only if it has both
//   codes [chunk][line][row][4]          a chunk is 32 columns, in `code_bits` lines of 64 bytes
//
// Where group scales and offsets are nibbles, two neighbours in the first dimension share a byte.
// Four neighbouring columns are a quad. A chunk's lines form bit planes: first the low bits of its
// eight quads, packed as many to a byte as fit, then any high bits in the same way.
namespace burro::cpu {

constexpr int panel_rows = 16;
constexpr int quad_columns = 4;
constexpr int chunk_columns = 32;
constexpr int chunk_quads = chunk_columns / quad_columns;
constexpr int line_bytes = panel_rows * quad_columns;

// The panels that one product works through side by side. A core reads memory about 40% faster in
// four streams than in one.
constexpr int bundle_panels = 4;

// A panel can be expanded to floats from any multiple of this many columns.
constexpr int strip_columns = max_block_elements;

struct PanelLayout {
  int block_columns;
  int group_columns;
  int groups;
  int chunks;
  int code_bits;
  int low_bits;
  int high_bits;

  // With levels, a stored code is first looked up in `levels`. Then it means itself minus
  // zero_code.
  bool has_levels;
  uint8_t levels[16];
  int zero_code;
  int highest_code;

  bool has_offsets;
  bool exponent_scales;
  int scale_divisor;
  bool nibble_groups;
  bool odd_scales;

  // Byte positions inside a block.
  int offsets_at;
  int group_scales_at;
  int group_offsets_at;
  int codes_at;
  int block_bytes;
};

constexpr void describe_codes(const CodeFormat& format, PanelLayout& layout) {
  layout.code_bits = format.code_bits;
  layout.low_bits = static_cast<int>(std::bit_floor(static_cast<unsigned>(format.code_bits)));
  layout.high_bits = layout.code_bits - layout.low_bits;
  layout.has_levels = format.has_levels;
  layout.zero_code = format.zero_code;
  layout.highest_code = (1 << format.code_bits) - 1;
  if (format.has_levels) {
    layout.zero_code = -*std::min_element(format.levels.begin(), format.levels.end());
    for (size_t code = 0; code < format.levels.size(); ++code) {
      layout.levels[code] = format.levels[code] + layout.zero_code;
    }
    layout.highest_code = *std::max_element(std::begin(layout.levels), std::end(layout.levels));
  }
}

// `type` has codes. A grid type keeps them elsewhere: see GridLayout.
constexpr PanelLayout panel_layout(ElementType type) {
  const CodeFormat format = code_format(type);
  PanelLayout layout{};
  layout.block_columns = traits(type).block_elements;
  layout.group_columns = format.group_elements;
  layout.groups = layout.block_columns / layout.group_columns;
  layout.chunks = layout.block_columns / chunk_columns;
  describe_codes(format, layout);
  layout.has_offsets = format.has_offsets;
  layout.exponent_scales = format.scale_kind == ScaleKind::power_of_two;
  layout.scale_divisor = static_cast<int>(1 / format.scale_factor);
  layout.nibble_groups = format.group_scale_bits == 4;
  layout.odd_scales = format.odd_scales;

  const int scale_bytes = panel_rows * (layout.exponent_scales ? 1 : 2);
  const int group_bytes =
      layout.groups > 1 ? layout.groups * panel_rows * format.group_scale_bits / 8 : 0;
  layout.offsets_at = scale_bytes;
  layout.group_scales_at = layout.offsets_at + (format.has_offsets ? scale_bytes : 0);
  layout.group_offsets_at = layout.group_scales_at + group_bytes;
  layout.codes_at = layout.group_offsets_at + (format.has_offsets ? group_bytes : 0);
  layout.block_bytes = layout.codes_at + layout.chunks * layout.code_bits * line_bytes;
  return layout;
}

// The IQ2 and IQ3 types keep their grid indices, since codes would take up to twice the memory.
// After the same scales, a block holds:
//
//   high bits [line][row]      32-bit words: those of all the row's indices, from the lowest bit up
//   for each chunk:
//     low bytes [index][row]
//     signs [row][4]           bit i of a byte is quad i's
struct GridLayout {
  int index_columns;
  int index_high_bits;
  int magnitude_bits;  // the room that one takes in a GridTable
  int chunk_indices;
  int chunk_bytes;
  int high_bits_at;
  int chunks_at;
  int block_bytes;
};

constexpr bool has_grid(ElementType type) {
  return has_codes(type) && code_format(type).grid_elements > 0;
}

constexpr GridLayout grid_layout(ElementType type) {
  const CodeFormat format = code_format(type);
  const PanelLayout plain = panel_layout(type);
  GridLayout layout{};
  layout.index_columns = format.grid_elements;
  layout.index_high_bits = format.grid_index_bits - 8;
  layout.magnitude_bits = layout.index_columns == quad_columns ? 4 : 2;
  layout.chunk_indices = chunk_columns / layout.index_columns;
  layout.chunk_bytes = layout.chunk_indices * panel_rows + line_bytes;
  layout.high_bits_at = plain.codes_at;
  layout.chunks_at = plain.codes_at +
                     plain.chunks * layout.chunk_indices * layout.index_high_bits * panel_rows / 8;
  layout.block_bytes = layout.chunks_at + plain.chunks * layout.chunk_bytes;
  return layout;
}

constexpr int float_header_bytes(int64_t element_bytes) {
  return element_bytes < sizeof(float) ? line_bytes : 0;
}

// The bytes of one panel. A type with no codes keeps its file's blocks, as [strip][row][block].
constexpr int64_t panel_bytes(ElementType type, int64_t columns) {
  if (is_float(type)) {
    return float_header_bytes(traits(type).block_bytes) + panel_rows * byte_size(type, columns);
  }
  if (!has_codes(type)) {
    return panel_rows * byte_size(type, round_up(columns, strip_columns));
  }
  const int block_bytes =
      has_grid(type) ? grid_layout(type).block_bytes : panel_layout(type).block_bytes;
  return columns / traits(type).block_elements * block_bytes;
}

}  // namespace burro::cpu
