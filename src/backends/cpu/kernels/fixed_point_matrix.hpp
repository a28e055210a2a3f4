#pragma once

#include "backends/cpu/kernels/fixed_point_tile.hpp"
#include "backends/cpu/kernels/float_matrix.hpp"
#include "backends/cpu/kernels/product_parts.hpp"

// The fast product for F16 and BF16 weights with AVX-512, which multiplies 16-bit integers twice as
// fast as floats. The blocks' results are added as floats, from left to right.
namespace burro::cpu::BURRO_ISA {

template <class Element>
class FixedPointMatrix {
 public:
  static int64_t input_bytes(int64_t columns) {
    const int64_t blocks = (columns + fixed_block_columns - 1) / fixed_block_columns;
    return is_ragged(columns) ? float_input_bytes(columns) : blocks * sizeof(FixedInputs);
  }

  static void prepare(const float* row, int64_t columns, std::byte* input) {
    if (is_ragged(columns)) {
      prepare_floats(row, columns, input);
      return;
    }
    auto* block = reinterpret_cast<FixedInputs*>(input);
    for (int64_t column = 0; column < columns; column += fixed_block_columns, ++block) {
      block->round(row + column, smaller<int64_t>(fixed_block_columns, columns - column));
    }
  }

  static void multiply(const Product& product) {
    if (is_ragged(product.columns)) {
      multiply_float_matrix<Element>(product);
      return;
    }
    prefetch_ahead_of_headers<Element>(product);
    FixedBlock block;
    Streamed weights;
    read_steps(product, block, weights);
    for (int64_t column = 0; column < product.columns; column += fixed_block_columns) {
      block.move_to(column, product.columns);
      weights.panels = {panel_column<Element>(product.panels, column), product.panel_stride};
      const Inputs inputs = inputs_of<FixedInputs>(product, 0, column / fixed_block_columns);
      if (product.token_count <= streamed_tile_tokens) {
        multiply_streamed(product, weights, block, inputs);
      } else {
        multiply_opened(product, weights, block, inputs);
      }
    }
  }

 private:
  using Streamed = StreamedFixedWeights<Element>;
  using Inputs = Strided<const FixedInputs>;

  static constexpr int streamed_tile_tokens = 5;
  static constexpr int opened_tile_tokens = 6;
  static constexpr int64_t column_bytes = panel_rows * sizeof(Element);
  static constexpr int64_t pair_bytes = pair_columns * column_bytes;
  static_assert(sizeof(OpenFixedWeights) <= product_scratch_bytes);

  // Such a matrix stays in floats.
  static bool is_ragged(int64_t columns) { return columns % lanes != 0; }

  static void read_steps(const Product& product, FixedBlock& block, Streamed& weights) {
    for (int panel = 0; panel < bundle_panels; ++panel) {
      const auto largest = load<Floats>(product.panels + panel * product.panel_stride);
      block.weight_steps[panel] = largest / largest_fixed_weight + smallest_step;
      weights.inverse_steps[panel] = 1 / block.weight_steps[panel];
    }
  }

  static ReadAhead read_ahead_of(const Streamed& weights, int64_t ahead, int64_t pace) {
    const auto* bytes = reinterpret_cast<const std::byte*>(weights.panels.first);
    return {{bytes + ahead, weights.panels.stride}, pace};
  }

  // Few tokens: memory is the limit, so weights go straight from it into registers.
  static void multiply_streamed(const Product& product, const Streamed& weights, FixedBlock& block,
                                Inputs inputs) {
    block.read_ahead = read_ahead_of(weights, product.tuning.prefetch_bytes, pair_bytes);
    call_with_size<streamed_tile_tokens>(product.token_count, 0, [&]<int Tokens>(int token) {
      FixedPointTile<Tokens>::multiply(weights, block, inputs, sums_of(product, token));
    });
  }

  // Many tokens: the first tile rounds the block for all. Each asks for a share of the next block.
  static void multiply_opened(const Product& product, const Streamed& weights, FixedBlock& block,
                              Inputs inputs) {
    const int later_tokens = product.token_count - streamed_tile_tokens;
    const int shares = 1 + (later_tokens + opened_tile_tokens - 1) / opened_tile_tokens;
    block.read_ahead = read_ahead_of(weights, fixed_block_columns * column_bytes,
                                     (pair_bytes + shares - 1) / shares);
    auto* opened = reinterpret_cast<OpenFixedWeights*>(product.scratch);
    FixedPointTile<streamed_tile_tokens>::multiply(OpeningFixedWeights<Element>{weights, opened},
                                                   block, inputs, sums_of(product, 0));
    for_each_tile<opened_tile_tokens>(later_tokens, [&]<int Tokens>(int later) {
      const int token = streamed_tile_tokens + later;
      FixedPointTile<Tokens>::multiply(*opened, block, inputs.from(token), sums_of(product, token));
    });
  }
};

template <class Element, class Matrix = FixedPointMatrix<Element>>
constexpr ProductKernel fixed_point_kernel{Matrix::input_bytes, Matrix::prepare, Matrix::multiply};

}  // namespace burro::cpu::BURRO_ISA
