#include "backends/cpu/weights/repack.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "backends/cpu/panel_layout.hpp"
#include "tensor/codec.hpp"
#include "tensor/transpose.hpp"

namespace burro::cpu {
namespace {

// One 32-bit word for each row of a panel.
using Line = uint32_t __attribute__((vector_size(line_bytes)));
using BlockQuads = std::array<Line, max_block_elements / quad_columns>;

template <int ElementBytes>
void interleave_floats(int64_t columns, std::span<const std::byte> rows, std::byte* panel) {
  using Element = std::conditional_t<ElementBytes == sizeof(float), float, uint16_t>;
  const ByteRows<const std::byte> source{rows.data(), columns * ElementBytes};
  const ByteRows<std::byte> target{panel, panel_rows * ElementBytes};
  // In strips, so that the scattered writes stay in the first cache.
  for (int64_t first = 0; first < columns; first += strip_columns) {
    transpose<Element>(source.from(0, first * ElementBytes), std::ssize(rows) / source.stride,
                       std::min<int64_t>(strip_columns, columns - first), target.from(first, 0));
  }
}

// Magnitudes are compared as integers, so that a NaN wins.
void write_float_header(ElementType type, int64_t columns, std::byte* panel) {
  constexpr int part_rows = 8;
  using Part = int16_t __attribute__((vector_size(part_rows * sizeof(int16_t))));
  std::array<Part, panel_rows / part_rows> largest{};
  const std::byte* next = panel + float_header_bytes(sizeof(int16_t));
  for (int64_t column = 0; column < columns; ++column) {
    for (Part& highest : largest) {
      Part magnitudes;
      std::memcpy(&magnitudes, next, sizeof magnitudes);
      magnitudes &= INT16_MAX;
      highest = magnitudes > highest ? magnitudes : highest;
      next += sizeof magnitudes;
    }
  }
  std::array<float, panel_rows> floats{};
  decode(type, reinterpret_cast<const std::byte*>(&largest), floats);
  std::memcpy(panel, &floats, sizeof floats);
}

// Entry `index` of an array of bytes `stride` apart, or of nibbles, two to each such byte.
void place_small(bool as_nibble, int8_t value, int index, int stride, std::byte* first) {
  if (as_nibble) {
    first[index / 2 * stride] |= static_cast<std::byte>(value << (index % 2 * 4));
  } else {
    first[index * stride] = static_cast<std::byte>(value);
  }
}

template <PanelLayout Layout>
void place_scales(const BlockCodes& codes, int row, std::byte* block) {
  constexpr int scale_bytes = Layout.offsets_at / panel_rows;
  std::memcpy(block + row * scale_bytes, &codes.scale, scale_bytes);
  if constexpr (Layout.has_offsets) {
    std::memcpy(block + Layout.offsets_at + row * scale_bytes, &codes.offset, scale_bytes);
  }
  for (int group = 0; Layout.groups > 1 && group < Layout.groups; ++group) {
    place_small(Layout.nibble_groups, codes.group_scales[group], group, panel_rows,
                block + Layout.group_scales_at + row);
    if constexpr (Layout.has_offsets) {
      place_small(Layout.nibble_groups, codes.group_offsets[group], group / 2, 2 * panel_rows,
                  block + Layout.group_offsets_at + 2 * row + group % 2);
    }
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

template <PanelLayout Layout>
void place_codes(const BlockQuads& quads, std::byte* block) {
  std::byte* lines = block + Layout.codes_at;
  for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
    lines = place_plane<Layout.low_bits>(&quads[chunk * chunk_quads], 0, lines);
    if constexpr (Layout.high_bits > 0) {
      lines = place_plane<Layout.high_bits>(&quads[chunk * chunk_quads], Layout.low_bits, lines);
    }
  }
}

template <GridLayout Grid>
void place_indices(const BlockCodes& codes, int row, std::byte* block) {
  constexpr int word_bits = 32;
  for (int index = 0; index < max_block_elements / Grid.index_columns; ++index) {
    const int in_chunk = index % Grid.chunk_indices;
    std::byte* chunk = block + Grid.chunks_at + index / Grid.chunk_indices * Grid.chunk_bytes;
    chunk[in_chunk * panel_rows + row] = static_cast<std::byte>(codes.grid_indices[index]);
    if constexpr (Grid.index_high_bits > 0) {
      const int bit = index * Grid.index_high_bits;
      std::byte* word =
          block + Grid.high_bits_at + bit / word_bits * line_bytes + row * quad_columns;
      word[bit % word_bits / 8] |=
          static_cast<std::byte>(codes.grid_indices[index] >> 8 << bit % 8);
    }
  }
}

template <GridLayout Grid>
void place_signs(const BlockQuads& quads, std::byte* block) {
  for (int chunk = 0; chunk < max_block_elements / chunk_columns; ++chunk) {
    Line signs{};
    for (int quad = 0; quad < chunk_quads; ++quad) {
      const Line bits = quads[chunk * chunk_quads + quad] / code_sign_bit & 0x01010101U;
      signs |= bits << quad;
    }
    std::memcpy(block + Grid.chunks_at + (chunk + 1) * Grid.chunk_bytes - line_bytes, &signs,
                line_bytes);
  }
}

template <ElementType Type>
void interleave_blocks(int64_t columns, std::span<const std::byte> rows, std::byte* panel) {
  constexpr PanelLayout layout = panel_layout(Type);
  const int64_t row_bytes = byte_size(Type, columns);
  const int64_t row_count = std::ssize(rows) / row_bytes;
  BlockCodes codes{};
  BlockQuads quads{};
  for (int64_t at = 0; at < row_bytes; at += traits(Type).block_bytes) {
    for (int row = 0; row < row_count; ++row) {
      unpack_block(Type, &rows[row * row_bytes + at], codes);
      place_scales<layout>(codes, row, panel);
      for (int quad = 0; quad < layout.block_columns / quad_columns; ++quad) {
        std::memcpy(reinterpret_cast<std::byte*>(&quads[quad]) + row * quad_columns,
                    &codes.codes[quad * quad_columns], quad_columns);
      }
      if constexpr (has_grid(Type)) {
        place_indices<grid_layout(Type)>(codes, row, panel);
      }
    }
    if constexpr (has_grid(Type)) {
      place_signs<grid_layout(Type)>(quads, panel);
    } else {
      place_codes<layout>(quads, panel);
    }
    panel += panel_bytes(Type, layout.block_columns);
  }
}

void copy_strips(ElementType type, int64_t columns, std::span<const std::byte> rows,
                 std::byte* panel) {
  const int64_t row_bytes = byte_size(type, columns);
  const int64_t strip_row_bytes = byte_size(type, strip_columns);
  for (int64_t row = 0; row < std::ssize(rows) / row_bytes; ++row) {
    for (int64_t at = 0; at < row_bytes; at += strip_row_bytes) {
      std::memcpy(panel + at * panel_rows + row * strip_row_bytes, &rows[row * row_bytes + at],
                  std::min(strip_row_bytes, row_bytes - at));
    }
  }
}

template <ElementType Type>
void repack(int64_t columns, std::span<const std::byte> rows, std::byte* panel) {
  if constexpr (has_codes(Type)) {
    interleave_blocks<Type>(columns, rows, panel);
  } else if constexpr (is_float(Type)) {
    constexpr int element_bytes = traits(Type).block_bytes;
    constexpr int header_bytes = float_header_bytes(element_bytes);
    interleave_floats<element_bytes>(columns, rows, panel + header_bytes);
    if constexpr (header_bytes != 0) {
      write_float_header(Type, columns, panel);
    }
  } else {
    copy_strips(Type, columns, rows, panel);
  }
}

template <int ElementBytes>
void transpose_floats(int64_t columns, std::span<const std::byte> rows, const BandPlace& place) {
  const int64_t row_count = std::ssize(rows) / (columns * ElementBytes);
  for (int64_t column = 0; column < columns; ++column) {
    std::byte* band =
        place.matrix + place.layout.column_at(column) + place.band * band_rows * ElementBytes;
    for (int64_t row = 0; row < row_count; ++row) {
      std::memcpy(band + row * ElementBytes, &rows[(row * columns + column) * ElementBytes],
                  ElementBytes);
    }
  }
}

// Adds `Bits` bits of each code of a band, from bit `shift` up, to a column's plane.
template <int Bits>
void add_to_plane(const Line& codes, int shift, int64_t band, std::byte* plane) {
  std::byte* target = plane + band * Bits / 8 * line_bytes;
  Line line;
  std::memcpy(&line, target, line_bytes);
  line |= (codes >> shift & 0x01010101U * ((1U << Bits) - 1)) << static_cast<int>(band * Bits % 8);
  std::memcpy(target, &line, line_bytes);
}

template <ElementType Type>
void transpose_blocks(int64_t columns, std::span<const std::byte> rows, const BandPlace& place) {
  constexpr PanelLayout layout = panel_layout(Type);
  const int64_t row_bytes = byte_size(Type, columns);
  BlockCodes codes{};
  std::array<Line, layout.block_columns> lines{};
  std::byte* scales = place.matrix;
  int64_t next_column = 0;
  for (int64_t at = 0; at < row_bytes; at += traits(Type).block_bytes) {
    for (int row = 0; row < std::ssize(rows) / row_bytes; ++row) {
      unpack_block(Type, &rows[row * row_bytes + at], codes);
      const int64_t panel = place.band * bundle_panels + row / panel_rows;
      place_scales<layout>(codes, row % panel_rows, scales + panel * layout.codes_at);
      for (int column = 0; column < layout.block_columns; ++column) {
        reinterpret_cast<uint8_t*>(&lines[column])[place_in_band(row)] = codes.codes[column];
      }
    }
    for (const Line& line : lines) {
      std::byte* column = place.matrix + place.layout.column_at(next_column++);
      add_to_plane<layout.low_bits>(line, 0, place.band, column);
      if constexpr (layout.high_bits > 0) {
        add_to_plane<layout.high_bits>(line, layout.low_bits, place.band,
                                       column + place.layout.high_bits_at);
      }
    }
    scales += place.layout.scale_bytes;
  }
}

template <ElementType Type>
void transpose_band(int64_t columns, std::span<const std::byte> rows, const BandPlace& place) {
  if constexpr (is_float(Type)) {
    transpose_floats<traits(Type).block_bytes>(columns, rows, place);
  } else if constexpr (can_skip_columns(Type)) {
    transpose_blocks<Type>(columns, rows, place);
  } else {
    throw std::logic_error("a type cannot lie by column");
  }
}

template <size_t... Numbers>
constexpr auto make_transposers(std::index_sequence<Numbers...> /*types*/) {
  return std::array{transpose_band<static_cast<ElementType>(Numbers)>...};
}

template <size_t... Numbers>
constexpr auto make_repackers(std::index_sequence<Numbers...> /*types*/) {
  return std::array{repack<static_cast<ElementType>(Numbers)>...};
}

}  // namespace

void repack_panel(ElementType type, int64_t columns, std::span<const std::byte> rows,
                  std::byte* panel) {
  constexpr auto repackers = make_repackers(std::make_index_sequence<all_element_types().size()>());
  repackers.at(static_cast<size_t>(type))(columns, rows, panel);
}

void repack_band(ElementType type, int64_t columns, std::span<const std::byte> rows,
                 const BandPlace& place) {
  constexpr auto transposers =
      make_transposers(std::make_index_sequence<all_element_types().size()>());
  transposers.at(static_cast<size_t>(type))(columns, rows, place);
}

void decode_strip(ElementType type, const std::byte* strip, float* rows) {
  decode(type, strip, {rows, static_cast<size_t>(panel_rows * strip_columns)});
}

}  // namespace burro::cpu
