#pragma once

#include "backends/cpu/kernels/column_codes.hpp"

// The kernels for float weights that lie column by column.
namespace burro::cpu::BURRO_ISA {

template <class Element>
class FloatColumns {
 public:
  // Each output is the float tile's chain of multiply-adds, without those that add nothing.
  static void multiply(const ColumnSlice& slice, const std::byte* input, float* sums,
                       std::byte* /*scratch*/) {
    const auto* values = reinterpret_cast<const float*>(input);
    Term terms[slice_columns + side_by_side];
    int count = 0;
    for (int column = 0; column < slice.columns; ++column) {
      terms[count] = {band_of(slice, column), values[column]};
      count += values[column] != 0;
    }
    for (int spare = count; count > 0 && spare < count + side_by_side; ++spare) {
      terms[spare] = terms[count - 1];
    }
    __builtin_memset(sums, 0, slice.band_count * band_rows * sizeof(float));
    const int64_t rows = slice.band_count * band_rows;
    for (int first = 0; first < count; first += side_by_side) {
      for (int64_t row = 0; row < rows; row += band_rows) {
        const bool is_near_end = row + rows_ahead >= rows;
        const Later later{is_near_end ? side_by_side : 0, (row + rows_ahead) % rows};
        add_terms(terms + first, smaller(side_by_side, count - first), row, later, sums + row);
      }
    }
  }

  // The headers stay unwritten, since the float tile does not read them.
  static void to_panels(const ColumnSlice& slice, std::byte* panels, int64_t panel_stride) {
    constexpr int piece_bytes = panel_rows * sizeof(Element);
    constexpr int header_bytes = float_header_bytes(sizeof(Element));
    panels += header_bytes;
    for (int column = 0; column < slice.columns; ++column, panels += piece_bytes) {
      const Element* rows = band_of(slice, column);
      fetch_band(rows, slice_bytes_of(slice));
      UNROLLED
      for (int panel = 0; panel < bundle_panels; ++panel) {
        __builtin_memcpy(panels + panel * panel_stride, rows + panel * panel_rows, piece_bytes);
      }
    }
  }

 private:
  static constexpr int side_by_side = 8;
  static constexpr int rows_ahead = 2 * band_rows;
  static constexpr int band_vectors = band_rows / lanes;

  // What to ask memory for: a row of the same term, or near their end of the next ones.
  struct Later {
    int terms;
    int64_t row;
  };

  struct Term {
    const Element* weights;
    float input;
  };

  static const Element* band_of(const ColumnSlice& slice, int column) {
    return reinterpret_cast<const Element*>(column_of(slice, column)) +
           slice.first_band * band_rows;
  }

  ALWAYS_INLINE static void fetch_band(const Element* rows, int64_t ahead) {
    UNROLLED
    for (int offset = 0; offset < band_rows * sizeof(Element); offset += line_bytes) {
      prefetch(rows, ahead + offset);
    }
  }

  ALWAYS_INLINE static void add_terms(const Term* terms, int count, int64_t row, Later later,
                                      float* sums) {
    Floats totals[band_vectors];
    UNROLLED
    for (int vector = 0; vector < band_vectors; ++vector) {
      totals[vector] = load_floats(sums + vector * lanes);
    }
    for (const Term* term = terms; term < terms + count; ++term) {
      fetch_band(term[later.terms].weights + later.row, 0);
      UNROLLED
      for (int vector = 0; vector < band_vectors; ++vector) {
        totals[vector] = multiply_add(load_floats(term->weights + row + vector * lanes),
                                      broadcast(term->input), totals[vector]);
      }
    }
    UNROLLED
    for (int vector = 0; vector < band_vectors; ++vector) {
      store(sums + vector * lanes, totals[vector]);
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
