#pragma once

#include "backends/cpu/kernels.hpp"
#include "backends/cpu/kernels/float_tile.hpp"
#include "backends/cpu/kernels/prefetching.hpp"

// The kernels for F32, F16 and BF16 weights.
namespace burro::cpu::BURRO_ISA {

// How much of a panel is multiplied at a time, to stay in the first cache beside the inputs. It is
// also the length of a chain of multiply-adds, so it changes results and cannot be tuned.
constexpr int64_t slice_bytes = int64_t{16} << 10;

inline int64_t float_input_bytes(int64_t columns) {
  return columns * static_cast<int64_t>(sizeof(float));
}

inline void prepare_floats(const float* row, int64_t columns, std::byte* input) {
  __builtin_memcpy(input, row, float_input_bytes(columns));
}

template <class Element>
constexpr int header_bytes = float_header_bytes(sizeof(Element));

template <class Element>
const Element* panel_column(const std::byte* panel, int64_t column) {
  return reinterpret_cast<const Element*>(panel + header_bytes<Element>) + column * panel_rows;
}

// The tiles ask for a line ahead of each that they read, which leaves out the headers' turn.
template <class Element>
ALWAYS_INLINE void prefetch_ahead_of_headers(const Product& product) {
  if constexpr (header_bytes<Element> != 0) {
    const Strided<const std::byte> panels{product.panels, product.panel_stride};
    prefetch_part<bundle_panels, 1>(panels, 0, product.tuning.prefetch_bytes);
  }
}

// The part of `product` that starts at `first_column`, still without its panels.
template <class Element>
FloatProduct<Element> float_slice(const Product& product, int64_t first_column, int64_t columns) {
  return {
      .columns = smaller(columns, product.columns - first_column),
      .rows = reinterpret_cast<const float*>(product.inputs) + first_column,
      .row_stride = product.input_stride / static_cast<int64_t>(sizeof(float)),
      .row_count = product.token_count,
      .sums = product.sums,
      .sum_panel_stride = product.token_count * panel_rows,
      .sum_row_stride = panel_rows,
      .earlier = first_column > 0 ? Earlier::added : Earlier::replaced,
      .prefetch_ahead = product.tuning.prefetch_bytes,
  };
}

template <class Element>
void multiply_float_matrix(const Product& product) {
  constexpr int64_t chain_columns = slice_bytes / (panel_rows * sizeof(Element));
  prefetch_ahead_of_headers<Element>(product);
  for (int64_t column = 0; column < product.columns; column += chain_columns) {
    FloatProduct<Element> slice = float_slice<Element>(product, column, chain_columns);
    slice.panels = panel_column<Element>(product.panels, column);
    slice.panel_stride = product.panel_stride / sizeof(Element);
    slice.panel_count = bundle_panels;
    multiply_floats(slice);
  }
}

// For any layout: expands a strip of a panel at a time, and multiplies that as floats.
[[gnu::noinline]] inline void multiply_expanded(const Product& product,
                                                decltype(MatrixKernels::expand) expand) {
  static_assert(sizeof(float) * panel_rows * strip_columns <= product_scratch_bytes);
  auto* floats = reinterpret_cast<float*>(product.scratch);
  for (int64_t column = 0; column < product.columns; column += strip_columns) {
    FloatProduct<float> slice = float_slice<float>(product, column, strip_columns);
    slice.panels = floats;
    slice.panel_count = 1;
    for (int panel = 0; panel < bundle_panels; ++panel, slice.sums += slice.sum_panel_stride) {
      expand(product.panels + panel * product.panel_stride, column, slice.columns, floats);
      multiply_floats(slice);
    }
  }
}

template <decltype(MatrixKernels::expand) Expand>
void multiply_expanded_by(const Product& product) {
  multiply_expanded(product, Expand);
}

template <decltype(MatrixKernels::expand) Expand>
constexpr ProductKernel expanding_kernel{float_input_bytes, prepare_floats,
                                         multiply_expanded_by<Expand>};

template <class Element>
void expand_floats(const std::byte* panel, int64_t first_column, int64_t columns, float* floats) {
  const Element* elements = panel_column<Element>(panel, first_column);
  for (int64_t index = 0; index < columns * panel_rows; index += lanes) {
    store(floats + index, load_floats(elements + index));
  }
}

template <class Element>
constexpr MatrixKernels float_matrix_kernels{
    .fast = {float_input_bytes, prepare_floats, multiply_float_matrix<Element>},
    .precise = {float_input_bytes, prepare_floats, multiply_float_matrix<Element>},
    .expand = expand_floats<Element>,
};

}  // namespace burro::cpu::BURRO_ISA
