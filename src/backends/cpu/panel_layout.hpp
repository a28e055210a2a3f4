#pragma once

#include <cstdint>

#include "tensor/codec.hpp"

// How weights lie in memory, whatever the instruction set.
//
// A panel interleaves 16 rows, so that one vector lane is one output and nothing is ever summed
// across lanes. A float panel is [column][row]. A quantized panel is a series of blocks:
//
//   scales [row] and offsets [row]       F16; offsets only if the type has them
//   group scales [group][row]            int8; only if a block has several groups
//   group offsets [group / 2][row][2]    int8; only if it has both
//   codes [chunk][line][row][4]          a chunk is 32 columns, in `code_bits` lines of 64 bytes
//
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

struct PanelLayout {
  int block_columns;
  int group_columns;
  int groups;
  int chunks;
  int code_bits;
  int low_bits;
  int high_bits;
  int zero_code;
  bool has_offsets;

  // Byte positions inside a block.
  int offsets_at;
  int group_scales_at;
  int group_offsets_at;
  int codes_at;
  int block_bytes;
};

// `type` is quantized.
constexpr PanelLayout panel_layout(ElementType type) {
  constexpr int scale_bytes = panel_rows * sizeof(uint16_t);
  const CodeFormat format = code_format(type);
  PanelLayout layout{};
  layout.block_columns = traits(type).block_elements;
  layout.group_columns = format.group_elements;
  layout.groups = layout.block_columns / layout.group_columns;
  layout.chunks = layout.block_columns / chunk_columns;
  layout.code_bits = format.code_bits;
  layout.low_bits = format.code_bits == 8 ? 8 : 4;
  layout.high_bits = layout.code_bits - layout.low_bits;
  layout.zero_code = format.zero_code;
  layout.has_offsets = format.has_offsets;

  const int group_bytes = layout.groups > 1 ? layout.groups * panel_rows : 0;
  layout.offsets_at = scale_bytes;
  layout.group_scales_at = layout.offsets_at + (format.has_offsets ? scale_bytes : 0);
  layout.group_offsets_at = layout.group_scales_at + group_bytes;
  layout.codes_at = layout.group_offsets_at + (format.has_offsets ? group_bytes : 0);
  layout.block_bytes = layout.codes_at + layout.chunks * layout.code_bits * line_bytes;
  return layout;
}

// The bytes of one panel.
constexpr int64_t panel_bytes(ElementType type, int64_t columns) {
  if (!is_quantized(type)) {
    return panel_rows * byte_size(type, columns);
  }
  const PanelLayout layout = panel_layout(type);
  return columns / layout.block_columns * layout.block_bytes;
}

}  // namespace burro::cpu
