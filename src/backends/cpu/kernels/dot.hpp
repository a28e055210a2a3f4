#pragma once

#include <type_traits>

#include "backends/cpu/kernels/math.hpp"

// Exact integer products of weight codes and 8-bit inputs.
//
// A step multiplies a vector of codes by one broadcast 32-bit word of inputs. A run is the steps
// that are summed before the group's scale is applied. A run starts from minus the zero code times
// the sum of its inputs, which centres the unsigned codes at no further cost.
namespace burro::cpu::BURRO_ISA {

// Four columns a step, summed in two 16-bit halves of each lane. The sums may wrap on the way; only
// a run's centred result has to fit, and that is what sets the run's length.
template <PanelLayout Layout>
struct ByteDot {
  using Input = int8_t;
  static constexpr int step_columns = 4;

  static constexpr int run_columns = [] {
    const int above_zero = Layout.highest_code - Layout.zero_code;
    const int largest_level = above_zero > Layout.zero_code ? above_zero : Layout.zero_code;
    int columns = smaller(Layout.group_columns, chunk_columns);
    while (columns / 2 * largest_level * largest_input > INT16_MAX) {
      columns /= 2;
    }
    return columns;
  }();

  // The instruction saturates the sum of two products.
  static constexpr bool is_exact = 2 * Layout.highest_code * largest_input <= INT16_MAX;

  static constexpr int input_position(int column) { return column; }
  static int32_t start(const int32_t (&sums)[quad_columns]) {
    const uint32_t low = sums[0] + sums[1];
    const uint32_t high = sums[2] + sums[3];
    return static_cast<int32_t>((low & 0xFFFF) | high << 16);
  }

  static Ints step_codes(Ints quad, int /*part*/) { return quad; }
  static Ints multiply(Ints codes, Ints inputs) { return dot_byte_pairs(codes, inputs); }
  static Ints accumulate(Ints sum, Ints codes, Ints inputs) {
    return add_shorts(sum, multiply(codes, inputs));
  }

  static Ints scale_operand(Ints scales) { return (scales & 0xFFFF) | scales << 16; }
  static Ints scaled(Ints run, Ints scale) { return dot_short_pairs(run, scale); }
  static Ints unscaled(Ints run) { return scaled(run, scale_operand(broadcast(1))); }
};

// Two columns a step, as 16-bit numbers summed in 32 bits, for codes too large for ByteDot.
// A quad's even columns come first, then its odd ones.
template <PanelLayout Layout>
struct ShortDot {
  using Input = int16_t;
  static constexpr int step_columns = 2;
  static constexpr int run_columns = smaller(Layout.group_columns, chunk_columns);

  static constexpr int input_position(int column) { return column % 2 * 2 + column / 2; }
  static int32_t start(const int32_t (&sums)[quad_columns]) {
    return sums[0] + sums[1] + sums[2] + sums[3];
  }

  static Ints step_codes(Ints quad, int part) {
    return part == 0 ? quad & 0x00FF00FF : high_bytes(quad);
  }
  static Ints multiply(Ints codes, Ints inputs) { return dot_short_pairs(codes, inputs); }
  static Ints accumulate(Ints sum, Ints codes, Ints inputs) {
    return sum + multiply(codes, inputs);
  }

  static Ints scale_operand(Ints scales) { return scales; }
  static Ints scaled(Ints run, Ints scale) { return run * scale; }
  static Ints unscaled(Ints run) { return run; }

 private:
  static Ints high_bytes(Ints quad) {
    using Pairs [[gnu::vector_size(sizeof(Ints))]] = uint16_t;
    return Ints(Pairs(quad) >> 8);
  }
};

template <PanelLayout Layout>
using Dot = std::conditional_t<ByteDot<Layout>::is_exact, ByteDot<Layout>, ShortDot<Layout>>;

}  // namespace burro::cpu::BURRO_ISA
