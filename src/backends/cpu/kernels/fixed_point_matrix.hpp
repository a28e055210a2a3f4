#pragma once

#include "backends/cpu/kernels/fixed_point_tile.hpp"
#include "backends/cpu/kernels/float_matrix.hpp"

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
    __builtin_memset(product.sums, 0, bundle_panels * sums_of(product, 0).stride);
    Streamed weights = first_block(product);
    for (int64_t column = 0; column < product.columns; column += fixed_block_columns) {
      multiply_block(product, weights, column);
      weights.panels.first += fixed_block_columns * panel_rows;
    }
    for (int panel = 0; panel < bundle_panels; ++panel) {
      scale_sums(product, panel);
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

  static Strided<float> sums_of(const Product& product, int token) {
    return {product.sums + token * panel_rows,
            product.token_count * panel_rows * static_cast<int64_t>(sizeof(float))};
  }

  static Floats weight_steps(const Product& product, int panel) {
    const auto largest = load<Floats>(product.panels + panel * product.panel_stride);
    return largest / largest_fixed_weight + smallest_step;
  }

  static Streamed first_block(const Product& product) {
    Streamed weights;
    weights.panels = {panel_column<Element>(product.panels, 0), product.panel_stride};
    for (int panel = 0; panel < bundle_panels; ++panel) {
      weights.inverse_steps[panel] = 1 / weight_steps(product, panel);
    }
    return weights;
  }

  static void scale_sums(const Product& product, int panel) {
    const Floats steps = weight_steps(product, panel);
    for (int token = 0; token < product.token_count; ++token) {
      float* sums = &sums_of(product, token)[panel];
      store(sums, load_floats(sums) * steps);
    }
  }

  static void multiply_block(const Product& product, const Streamed& weights, int64_t column) {
    const int64_t pair_count =
        smaller<int64_t>(fixed_block_columns, product.columns - column) / pair_columns;
    const Inputs inputs{
        reinterpret_cast<const FixedInputs*>(product.inputs) + column / fixed_block_columns,
        product.input_stride};
    if (product.token_count <= streamed_tile_tokens) {
      multiply_streamed(product, weights, pair_count, inputs);
    } else {
      multiply_opened(product, weights, pair_count, inputs);
    }
  }

  static ReadAhead read_ahead_of(const Streamed& weights, int64_t ahead, int64_t pace) {
    const auto* bytes = reinterpret_cast<const std::byte*>(weights.panels.first);
    return {{bytes + ahead, weights.panels.stride}, pace};
  }

  // Few tokens: memory is the limit, so weights go straight from it into registers.
  static void multiply_streamed(const Product& product, const Streamed& weights, int64_t pair_count,
                                Inputs inputs) {
    const ReadAhead read_ahead = read_ahead_of(weights, product.tuning.prefetch_bytes, pair_bytes);
    call_with_size<streamed_tile_tokens>(product.token_count, 0, [&]<int Tokens>(int token) {
      FixedPointTile<Tokens>::multiply(weights, pair_count, inputs, sums_of(product, token),
                                       read_ahead);
    });
  }

  // Many tokens: the block is rounded once. That and each tile ask for a share of the next one.
  static void multiply_opened(const Product& product, const Streamed& weights, int64_t pair_count,
                              Inputs inputs) {
    const int shares = 1 + (product.token_count + opened_tile_tokens - 1) / opened_tile_tokens;
    ReadAhead read_ahead = read_ahead_of(weights, fixed_block_columns * column_bytes,
                                         (pair_bytes + shares - 1) / shares);
    auto& opened = *reinterpret_cast<OpenFixedWeights*>(product.scratch);
    open(weights, pair_count, read_ahead, opened);
    for_each_tile<opened_tile_tokens, streamed_tile_tokens + 1>(
        product.token_count, [&]<int Tokens>(int token) {
          read_ahead.streams.first += pair_count * read_ahead.pace;
          FixedPointTile<Tokens>::multiply(opened, pair_count, inputs.from(token),
                                           sums_of(product, token), read_ahead);
        });
  }

  ALWAYS_INLINE static void open(Streamed weights, int64_t pair_count, ReadAhead read_ahead,
                                 OpenFixedWeights& opened) {
    for (int64_t pair = 0; pair < pair_count; ++pair) {
      read_ahead.advance();
      UNROLLED
      for (int panel = 0; panel < bundle_panels; ++panel) {
        opened.pairs[pair][panel] = weights.pair(pair, panel);
      }
    }
  }
};

template <class Element, class Matrix = FixedPointMatrix<Element>>
constexpr ProductKernel fixed_point_kernel{Matrix::input_bytes, Matrix::prepare, Matrix::multiply};

}  // namespace burro::cpu::BURRO_ISA
