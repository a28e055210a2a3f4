#pragma once

#include <type_traits>

#include "backends/cpu/kernels/vectors.hpp"

// Exact integer products of weight codes and 8-bit inputs.
//
// A step multiplies a vector of codes by one broadcast 32-bit word of inputs. A run is the steps
// that are summed before the group's scale is applied. A run starts from minus the zero code times
// the sum of its inputs, which centres the unsigned codes at no further cost.
namespace burro::cpu::BURRO_ISA {

constexpr int largest_input = 127;

inline int32_t pack_shorts(int32_t low, int32_t high) {
  return static_cast<int32_t>((low & 0xFFFFU) | static_cast<uint32_t>(high) << 16);
}

// Four columns a step, summed in two 16-bit halves of each lane. The sums may wrap on the way; only
// a run's centred result has to fit, and that is what sets the run's length.
template <PanelLayout Layout>
struct ByteDot {
  using Input = int8_t;
  static constexpr int step_columns = 4;

  static constexpr int largest_code = Layout.zero_code > 0 ? Layout.zero_code
                                                           : (1 << Layout.code_bits) - 1;
  static constexpr bool whole_group_fits =
      Layout.group_columns / 2 * largest_code * largest_input <= INT16_MAX;
  static constexpr int run_columns = Layout.group_columns / (whole_group_fits ? 1 : 2);
  static_assert(run_columns / 2 * largest_code * largest_input <= INT16_MAX);

  static constexpr int input_position(int column) { return column; }
  static int32_t start(const int32_t (&sums)[quad_columns]) {
    return pack_shorts(sums[0] + sums[1], sums[2] + sums[3]);
  }

  static Ints step_codes(Ints quad, int /*part*/) { return quad; }
  static Ints multiply(Ints codes, Ints inputs) { return dot_byte_pairs(codes, inputs); }
  static Ints add(Ints left, Ints right) { return add_shorts(left, right); }

  static Ints scale_operand(Ints scales) { return (scales & 0xFFFF) | scales << 16; }
  static Ints scaled(Ints run, Ints scale) { return dot_short_pairs(run, scale); }
  static Ints unscaled(Ints run) { return scaled(run, scale_operand(broadcast(1))); }
};

// Two columns a step, as 16-bit numbers summed in 32 bits, for codes so large that a pair of byte
// products could saturate. A quad's even columns come first, then its odd ones.
template <PanelLayout Layout>
struct ShortDot {
  using Input = int16_t;
  static constexpr int step_columns = 2;
  static constexpr int run_columns = Layout.group_columns;

  static constexpr int input_position(int column) {
    return column / quad_columns * quad_columns + column % 2 * 2 + column / 2 % 2;
  }
  static int32_t start(const int32_t (&sums)[quad_columns]) {
    return sums[0] + sums[1] + sums[2] + sums[3];
  }

  static Ints step_codes(Ints quad, int part) { return quad >> (8 * part) & 0x00FF00FF; }
  static Ints multiply(Ints codes, Ints inputs) { return dot_short_pairs(codes, inputs); }
  static Ints add(Ints left, Ints right) { return left + right; }

  static Ints scale_operand(Ints scales) { return scales; }
  static Ints scaled(Ints run, Ints scale) { return run * scale; }
  static Ints unscaled(Ints run) { return run; }
};

template <PanelLayout Layout>
using Dot = std::conditional_t<(Layout.code_bits < 8), ByteDot<Layout>, ShortDot<Layout>>;

}  // namespace burro::cpu::BURRO_ISA
