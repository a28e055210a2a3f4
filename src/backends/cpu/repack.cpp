#include "backends/cpu/repack.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cpu/panel_layout.hpp"
#include "tensor/codec.hpp"

namespace burro::cpu {
namespace {

// One 32-bit word for each row of a panel.
using Line = uint32_t __attribute__((vector_size(line_bytes)));
using BlockQuads = std::array<Line, max_block_elements / quad_columns>;

template <int ElementBytes>
void interleave_floats(int64_t columns, std::span<const std::byte> rows, std::byte* panel) {
  // In strips, so that the scattered writes stay in the first cache.
  constexpr int64_t strip_columns = 128;
  const int64_t row_count = std::ssize(rows) / (columns * ElementBytes);
  for (int64_t first = 0; first < columns; first += strip_columns) {
    const int64_t end = std::min(columns, first + strip_columns);
    for (int64_t row = 0; row < row_count; ++row) {
      for (int64_t column = first; column < end; ++column) {
        std::memcpy(panel + (column * panel_rows + row) * ElementBytes,
                    &rows[(row * columns + column) * ElementBytes], ElementBytes);
      }
    }
  }
}

void place_scales(const PanelLayout& layout, const BlockCodes& codes, int row, std::byte* block) {
  std::memcpy(block + row * sizeof codes.scale, &codes.scale, sizeof codes.scale);
  if (layout.has_offsets) {
    std::memcpy(block + layout.offsets_at + row * sizeof codes.offset, &codes.offset,
                sizeof codes.offset);
  }
  if (layout.groups == 1) {
    return;
  }
  for (int group = 0; group < layout.groups; ++group) {
    block[layout.group_scales_at + group * panel_rows + row] =
        static_cast<std::byte>(codes.group_scales[group]);
  }
  for (int group = 0; layout.has_offsets && group < layout.groups; group += 2) {
    std::memcpy(block + layout.group_offsets_at + group * panel_rows + 2 * row,
                &codes.group_offsets[group], 2);
  }
}

// Writes `Bits` bits of each code of a chunk, from bit `shift` up, and returns the next free line.
template <int Bits>
std::byte* place_plane(const Line* quads, int shift, std::byte* lines) {
  constexpr int quads_per_line = 8 / Bits;
  constexpr uint32_t mask = 0x01010101U * ((1U << Bits) - 1);
  for (int first = 0; first < chunk_quads; first += quads_per_line, lines += line_bytes) {
    Line line{};
    for (int quad = 0; quad < quads_per_line; ++quad) {
      line |= (quads[first + quad] >> shift & mask) << (quad * Bits);
    }
    std::memcpy(lines, &line, line_bytes);
  }
  return lines;
}

void place_codes(const PanelLayout& layout, const BlockQuads& quads, std::byte* lines) {
  for (int chunk = 0; chunk < layout.chunks; ++chunk) {
    const Line* first = &quads[chunk * chunk_quads];
    lines =
        layout.low_bits == 8 ? place_plane<8>(first, 0, lines) : place_plane<4>(first, 0, lines);
    if (layout.high_bits == 1) {
      lines = place_plane<1>(first, layout.low_bits, lines);
    } else if (layout.high_bits == 2) {
      lines = place_plane<2>(first, layout.low_bits, lines);
    }
  }
}

void interleave_blocks(ElementType type, int64_t columns, std::span<const std::byte> rows,
                       std::byte* panel) {
  const PanelLayout layout = panel_layout(type);
  const int64_t row_bytes = byte_size(type, columns);
  const int64_t row_count = std::ssize(rows) / row_bytes;
  BlockCodes codes{};
  BlockQuads quads{};
  for (int64_t at = 0; at < row_bytes; at += traits(type).block_bytes) {
    for (int row = 0; row < row_count; ++row) {
      unpack_block(type, &rows[row * row_bytes + at], codes);
      place_scales(layout, codes, row, panel);
      for (int quad = 0; quad < layout.block_columns / quad_columns; ++quad) {
        std::memcpy(reinterpret_cast<std::byte*>(&quads[quad]) + row * quad_columns,
                    &codes.codes[quad * quad_columns], quad_columns);
      }
    }
    place_codes(layout, quads, panel + layout.codes_at);
    panel += layout.block_bytes;
  }
}

}  // namespace

void repack_panel(ElementType type, int64_t columns, std::span<const std::byte> rows,
                  std::byte* panel) {
  if (is_quantized(type)) {
    interleave_blocks(type, columns, rows, panel);
  } else if (type == ElementType::f32) {
    interleave_floats<sizeof(float)>(columns, rows, panel);
  } else {
    interleave_floats<sizeof(uint16_t)>(columns, rows, panel);
  }
}

}  // namespace burro::cpu
