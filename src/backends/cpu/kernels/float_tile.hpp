#pragma once

#include "backends/cpu/kernels/vectors.hpp"

// Float panels times rows of floats. Weights, keys and values all go through this one tile.
namespace burro::cpu::BURRO_ISA {

// What becomes of the sums that are there already.
enum class Earlier {
  replaced,
  continued,  // the chain goes on from them, so the result is the same wherever it is cut
  added,      // to a new chain at its end; short chains gather less rounding error
};

// All strides count elements.
template <class Element>
struct FloatProduct {
  const Element* panels;
  int64_t panel_stride;
  int64_t panel_count;
  int64_t columns;
  const float* rows;
  int64_t row_stride;
  int row_count;
  float* sums;
  int64_t sum_panel_stride;
  int64_t sum_row_stride;
  Earlier earlier;
  int64_t prefetch_ahead;  // bytes
};

// Each output is one chain of multiply-adds along the columns, whatever the tile's size.
template <int Rows, int Panels, class Element>
[[gnu::noinline]] void float_tile(const FloatProduct<Element>& product, int first_row,
                                  int64_t first_panel) {
  constexpr int vectors = Panels * panel_vectors;
  const Element* weights = product.panels + first_panel * product.panel_stride;
  const float* rows = product.rows + first_row * product.row_stride;
  const auto sum_address = [&](int row, int vector) {
    return product.sums + (first_row + row) * product.sum_row_stride +
           (first_panel + vector / panel_vectors) * product.sum_panel_stride +
           vector % panel_vectors * lanes;
  };

  Floats sums[Rows * vectors];
  UNROLLED
  for (int index = 0; index < Rows * vectors; ++index) {
    const float* address = sum_address(index / vectors, index % vectors);
    sums[index] = product.earlier == Earlier::continued ? load_floats(address) : Floats{};
  }
  for (int64_t column = 0; column < product.columns; ++column, weights += panel_rows) {
    Floats column_weights[vectors];
    UNROLLED
    for (int vector = 0; vector < vectors; ++vector) {
      const Element* panel = weights + vector / panel_vectors * product.panel_stride;
      column_weights[vector] = load_floats(panel + vector % panel_vectors * lanes);
      if (vector % panel_vectors == 0) {
        prefetch(panel, product.prefetch_ahead);
      }
    }
    UNROLLED
    for (int index = 0; index < Rows * vectors; ++index) {
      const float* input = rows + index / vectors * product.row_stride + column;
      sums[index] = multiply_add(column_weights[index % vectors], broadcast(*input), sums[index]);
    }
  }
  float* addresses[Rows * vectors];
  UNROLLED
  for (int index = 0; index < Rows * vectors; ++index) {
    addresses[index] = sum_address(index / vectors, index % vectors);
    sums[index] += product.earlier == Earlier::added ? load_floats(addresses[index]) : Floats{};
  }
  UNROLLED
  for (int index = 0; index < Rows * vectors; ++index) {
    store(addresses[index], sums[index]);
  }
}

// With few rows, several panels side by side hide the latency of the multiply-add and of memory.
template <int Panels = bundle_panels, class Element>
void multiply_floats(const FloatProduct<Element>& product, int64_t panel = 0) {
  constexpr int most_rows = float_accumulators / panel_vectors / larger(Panels, tile_panels);
  if constexpr (most_rows > 0) {
    const bool is_suited = Panels <= tile_panels || product.row_count <= most_rows;
    for (; is_suited && panel + Panels <= product.panel_count; panel += Panels) {
      for_each_tile<most_rows>(product.row_count, [&]<int Rows>(int first_row) {
        float_tile<Rows, Panels>(product, first_row, panel);
      });
    }
  }
  if constexpr (Panels > 1) {
    multiply_floats<Panels / 2>(product, panel);
  }
}

}  // namespace burro::cpu::BURRO_ISA
