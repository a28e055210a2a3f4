#pragma once

#include <type_traits>

#include "backends/cpu/kernels/dots/unsigned_codes.hpp"

// For processors that multiply neighbouring pairs, as AVX2 does. See dot.hpp.
namespace burro::cpu::BURRO_ISA {

// Four columns a step, summed in two 16-bit halves of each lane. The sums may wrap on the way; only
// a run's centred result has to fit, and that is what sets the run's length.
template <PanelLayout Layout>
struct ByteDot : UnsignedCodesDot<Layout> {
  static constexpr int run_columns = columns_within_16_bits(Layout, 2);
  static constexpr bool adds_apart = true;

  // The instruction saturates the sum of two products.
  static constexpr bool is_exact = 2 * Layout.highest_code * largest_input <= INT16_MAX;

  static int32_t start(const int32_t (&sums)[quad_columns]) {
    const uint32_t low = sums[0] + sums[1];
    const uint32_t high = sums[2] + sums[3];
    return static_cast<int32_t>((low & 0xFFFF) | high << 16);
  }

  static Ints multiply(Ints codes, Ints inputs) { return dot_byte_pairs(codes, inputs); }
  static Ints add(Ints sum, Ints product) { return add_shorts(sum, product); }
  static Ints accumulate(Ints sum, Ints codes, Ints inputs) {
    return add(sum, multiply(codes, inputs));
  }

  static Ints scale_operand(Ints scales) { return repeat_low_words(scales); }
  static Ints scaled(Ints run, Ints scale) { return dot_short_pairs(run, scale); }
  static Ints unscaled(Ints run) { return scaled(run, scale_operand(broadcast(1))); }
};

// Two columns a step, as 16-bit numbers summed in 32 bits, for codes too large for ByteDot.
// A quad's even columns come first, then its odd ones.
template <PanelLayout Layout>
struct ShortDot : UnsignedCodesDot<Layout> {
  using Input = int16_t;
  static constexpr int step_columns = 2;
  static constexpr bool adds_apart = true;

  // A centred code times its group's scale fits in 16 bits, and then a whole block is one run.
  static constexpr bool opens_to_words = Layout.groups > 1;

  static constexpr int input_position(int column) { return column % 2 * 2 + column / 2; }

  static Ints step_codes(Ints quad, int part) {
    using UnsignedWords [[gnu::vector_size(sizeof(Ints))]] = uint16_t;
    return part == 0 ? quad & 0x00FF00FF : Ints(UnsignedWords(quad) >> 8);
  }
  static Ints multiply(Ints codes, Ints inputs) { return dot_short_pairs(codes, inputs); }
  static Ints add(Ints sum, Ints product) { return sum + product; }
  static Ints accumulate(Ints sum, Ints codes, Ints inputs) {
    return add(sum, multiply(codes, inputs));
  }
};

template <PanelLayout Layout>
using Dot = std::conditional_t<ByteDot<Layout>::is_exact, ByteDot<Layout>, ShortDot<Layout>>;

}  // namespace burro::cpu::BURRO_ISA
