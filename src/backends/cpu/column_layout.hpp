#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cpu/panel_layout.hpp"

// How weights lie whose inputs are often zero: column by column, so that such a column is not read.
// It holds the same codes and scales as panels do, so nothing is rounded again.
//
// Rows go in bands of 64. A float column is its rows in order. Any other is its codes in bit
// planes: a band is a line, and bands share lines as quads do in a panel. The matrix is:
//
//   for every block and every panel, all that comes before the codes (see panel_layout.hpp)
//   32 streams, of which stream i holds the columns i, i + 32, ...
//
// Columns that are read side by side thus lie far apart, each ahead of its stream's last. The
// processor's prefetcher can follow that, which is up to 1.7 times as fast as neighbouring columns.
// The rows of a band are ordered so that interleaving four columns' bytes gives four panels' quads.
namespace burro::cpu {

constexpr int band_rows = bundle_panels * panel_rows;

// A product is the sum, from left to right, of its slices' products. So threads can share the
// columns, and the bits are the same if a slice is turned into panels.
constexpr int slice_columns = max_block_elements;

// The most that one call of a kernel takes.
constexpr int most_bands = 40;

// The byte of a band's line that holds a row.
constexpr int place_in_band(int row) {
  const int panel = row / panel_rows;
  const int in_panel = row % panel_rows;
  return in_panel / quad_columns * panel_rows + panel * quad_columns + in_panel % quad_columns;
}

// All but `bands` count bytes.
struct ColumnLayout {
  int64_t bands;
  int64_t high_bits_at;  // in a column
  int64_t column_bytes;
  int64_t scale_bytes;  // of one block
  int64_t streams_at;
  int64_t stream_stride;

  constexpr int64_t bytes() const { return streams_at + chunk_columns * stream_stride; }
  constexpr int64_t column_at(int64_t column) const {
    return streams_at + column % chunk_columns * stream_stride +
           column / chunk_columns * column_bytes;
  }
};

// `type` is one for which can_skip_columns is true.
constexpr ColumnLayout column_layout(ElementType type, int64_t rows, int64_t columns) {
  ColumnLayout layout{.bands = divide_rounding_up(rows, band_rows)};
  const auto lines_for = [&](int64_t bits) { return divide_rounding_up(layout.bands * bits, 8); };
  int64_t lines = layout.bands * traits(type).block_bytes;
  if (!is_float(type)) {
    const PanelLayout panel = panel_layout(type);
    lines = lines_for(panel.low_bits) + lines_for(panel.high_bits);
    layout.high_bits_at = lines_for(panel.low_bits) * line_bytes;
    layout.scale_bytes = layout.bands * bundle_panels * panel.codes_at;
  }
  layout.column_bytes = lines * line_bytes;
  layout.streams_at = columns / traits(type).block_elements * layout.scale_bytes;
  // An odd count of lines keeps the streams in different cache sets.
  layout.stream_stride = (divide_rounding_up(columns, chunk_columns) * lines | 1) * line_bytes;
  return layout;
}

// Some bands of up to slice_columns columns.
struct ColumnSlice {
  const std::byte* scales;        // of its first block
  const std::byte* first_column;  // in stream 0
  ColumnLayout layout;
  int64_t columns;
  int64_t first_band;
  int64_t band_count;
};

struct ColumnKernels {
  // One token, in the form of the type's fast ProductKernel, whose bits it gives too. It reads no
  // code or float whose input is zero. `scratch` is as in Product.
  void (*multiply)(const ColumnSlice& slice, const std::byte* input, float* sums,
                   std::byte* scratch);

  // Writes the slice's first band as a bundle, and asks memory for the next slice's.
  void (*to_panels)(const ColumnSlice& slice, std::byte* panels, int64_t panel_stride);
};

}  // namespace burro::cpu
