#pragma once

#include <type_traits>

#include "backends/cpu/kernels/dot.hpp"
#include "backends/cpu/kernels/math.hpp"

// A token's activations, rounded to 8 bits with one scale for each block of the weights.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout>
struct InputBlock {
  static constexpr int runs = Layout.block_columns / Dot<Layout>::run_columns;

  typename Dot<Layout>::Input values[Layout.block_columns];
  int32_t run_starts[runs];           // if the Dot has a start
  int16_t group_sums[Layout.groups];  // if the groups have offsets
  float scale;

  // What the token's totals start from in word_tile.hpp and byte_tile.hpp.
  static constexpr bool has_start = Dot<Layout>::opens_to_words || Dot<Layout>::opens_to_bytes;
  struct Absent {};
  [[no_unique_address]] std::conditional_t<has_start, int32_t, Absent> block_start;

  const auto* chunk(int index) const { return values + index * chunk_columns; }
};

// The sums of every fourth number, times `factor`.
template <int Count>
ALWAYS_INLINE void sum_by_quad_column(const int32_t* numbers, int32_t factor,
                                      int32_t (&sums)[quad_columns]) {
  using Quad = int32_t __attribute__((vector_size(16)));
  Quad total{};
  UNROLLED
  for (int index = 0; index < Count; index += quad_columns) {
    total += load<Quad>(numbers + index);
  }
  store(sums, total * factor);
}

// The sum of each even column times the next.
ALWAYS_INLINE int32_t crossed_sum(const int32_t* numbers, int count) {
  int32_t sum = 0;
  for (int index = 0; index < count; index += 2) {
    sum += numbers[index] * numbers[index + 1];
  }
  return sum;
}

template <PanelLayout Layout>
void quantize_block(const float* floats, InputBlock<Layout>& block) {
  using Product = Dot<Layout>;
  const ByteScale scale = byte_scale(floats, Layout.block_columns);
  block.scale = scale.step;

  int32_t rounded[Layout.block_columns];
  for (int column = 0; column < Layout.block_columns; column += lanes) {
    // The shifts only matter for a NaN, whose sums would overflow.
    const Ints numbers = round_to_ints(load_floats(floats + column) * scale.inverse);
    store(rounded + column, numbers << 24 >> 24);
  }
  for (int quad = 0; quad < Layout.block_columns; quad += quad_columns) {
    UNROLLED
    for (int column = 0; column < quad_columns; ++column) {
      block.values[quad + Product::input_position(column)] = rounded[quad + column];
    }
  }
  int32_t sums[quad_columns];
  if constexpr (Product::opens_to_words) {
    block.block_start = -crossed_sum(rounded, Layout.block_columns);
  } else if constexpr (Product::opens_to_bytes) {
    sum_by_quad_column<Layout.block_columns>(rounded, -scaled_zero_code(Layout), sums);
    block.block_start = Product::start(sums);
  }
  for (int run = 0; Product::has_start && run < block.runs; ++run) {
    const int32_t* numbers = rounded + run * Product::run_columns;
    sum_by_quad_column<Product::run_columns>(numbers, -Layout.zero_code, sums);
    block.run_starts[run] = Product::start(sums);
  }
  for (int group = 0; Layout.has_offsets && group < Layout.groups; ++group) {
    sum_by_quad_column<Layout.group_columns>(rounded + group * Layout.group_columns, 1, sums);
    block.group_sums[group] = sums[0] + sums[1] + sums[2] + sums[3];
  }
}

template <PanelLayout Layout>
int64_t quantized_input_bytes(int64_t columns) {
  return columns / Layout.block_columns * sizeof(InputBlock<Layout>);
}

template <PanelLayout Layout>
void quantize_row(const float* row, int64_t columns, std::byte* input) {
  auto* blocks = reinterpret_cast<InputBlock<Layout>*>(input);
  for (int64_t block = 0; block < columns / Layout.block_columns; ++block) {
    quantize_block(row + block * Layout.block_columns, blocks[block]);
  }
}

}  // namespace burro::cpu::BURRO_ISA
