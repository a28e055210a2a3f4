#pragma once

#include "backends/cpu/kernels/math.hpp"

// Exact integer products of weight codes and 8-bit inputs. Each instruction set takes its
// `Dot<Layout>` from the header in dots/ that the build names.
//
// A step multiplies a vector of codes by one 32-bit word of inputs, the same in every lane. A run
// is the steps that are summed before the group's scale is applied.
namespace burro::cpu::BURRO_ISA {

// The most columns, up to a group or a chunk, whose products fit in 16 bits if one in every
// `spread` goes to the same sum.
constexpr int columns_within_16_bits(const PanelLayout& layout, int spread) {
  const int largest_level = larger(layout.highest_code - layout.zero_code, layout.zero_code);
  int columns = smaller(layout.group_columns, chunk_columns);
  while (columns / spread * largest_level * largest_input > INT16_MAX) {
    columns /= 2;
  }
  return columns;
}

// Q2_K's and Q3_K's codes, times their group scales of at most 6 bits, span less than a byte.
constexpr bool has_small_scaled_codes(const PanelLayout& layout) {
  return layout.groups > 1 && layout.code_bits <= 3 && !layout.has_levels;
}

// What makes the lowest of those products zero.
constexpr int scaled_zero_code(const PanelLayout& layout) {
  constexpr int largest_group_scale = 31;
  return layout.zero_code * largest_group_scale;
}

// A Dot has all of this unless it says otherwise, a way to centre codes (dots/*_codes.hpp), and its
// own `multiply` and `accumulate`.
template <PanelLayout Layout>
struct DotDefaults {
  using Input = int8_t;
  using Sum = Ints;

  static constexpr int step_columns = quad_columns;
  static constexpr int run_columns = smaller(Layout.group_columns, chunk_columns);
  static constexpr bool adds_apart = false;  // if so, `accumulate` is `multiply` and then `add`
  static constexpr bool pairs_tokens = false;
  static constexpr bool opens_to_words = false;  // see word_tile.hpp
  static constexpr bool opens_to_bytes = false;  // see byte_tile.hpp

  static constexpr int opened_tile_tokens = integer_accumulators / tile_vectors;
  static constexpr int streamed_tile_tokens = streamed_accumulators / tile_vectors;

  static constexpr int input_position(int column) { return column; }

  // From the sums of a run's inputs, by their column in the quad.
  static int32_t start(const int32_t (&sums)[quad_columns]) {
    return sums[0] + sums[1] + sums[2] + sums[3];
  }

  static Ints step_inputs(const void* chunk, int step) {
    return broadcast(load<int32_t>(static_cast<const int32_t*>(chunk) + step));
  }

  static Ints scale_operand(Ints scales) { return scales; }
  static Ints scaled(Ints run, Ints scale) { return run * scale; }
  static Ints unscaled(Ints run) { return run; }
};

}  // namespace burro::cpu::BURRO_ISA

#include BURRO_DOT_HEADER
