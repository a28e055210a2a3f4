#pragma once

#include "backends/cpu/kernels/dots/signed_codes.hpp"

// For Arm without a dot product: each product of bytes has a 16-bit sum of its own. See dot.hpp.
namespace burro::cpu::BURRO_ISA {

// [row][column of the quad], for a vector's first two rows and its last two.
struct WideSum {
  int16x8_t low;
  int16x8_t high;
};

inline void keep_in_register(WideSum& sum) {
  asm volatile("" : "+w"(sum.low), "+w"(sum.high));
}

template <PanelLayout Layout>
struct Dot : SignedCodesDot<Layout> {
  using Sum = WideSum;

  static constexpr int run_columns = columns_within_16_bits(Layout, quad_columns);
  static constexpr int opened_tile_tokens = 3;
  static constexpr int streamed_tile_tokens = 2;

  static Sum multiply(Ints codes, Ints inputs) {
    return {vmull_s8(low_half(codes), low_half(inputs)),
            vmull_high_s8(int8x16_t(codes), int8x16_t(inputs))};
  }
  static Sum accumulate(Sum sum, Ints codes, Ints inputs) {
    return {vmlal_s8(sum.low, low_half(codes), low_half(inputs)),
            vmlal_high_s8(sum.high, int8x16_t(codes), int8x16_t(inputs))};
  }

  static Ints scaled(Sum run, Ints scale) { return unscaled(run) * scale; }
  static Ints unscaled(Sum run) { return vpaddq_s32(vpaddlq_s16(run.low), vpaddlq_s16(run.high)); }

 private:
  static int8x8_t low_half(Ints bytes) { return vget_low_s8(int8x16_t(bytes)); }
};

}  // namespace burro::cpu::BURRO_ISA
