#pragma once

#include "backends/cpu/kernels/vectors.hpp"

namespace burro::cpu::BURRO_ISA {

// Where a block of most types keeps its codes: in bit planes.
template <PanelLayout Layout>
class PlaneCodes {
 public:
  static constexpr int block_bytes = Layout.block_bytes;
  static constexpr bool is_slow = false;

  ALWAYS_INLINE static Ints quad(const std::byte* block, int chunk, int quad, int vector) {
    const std::byte* lines =
        block + Layout.codes_at + chunk * Layout.code_bits * line_bytes + vector * sizeof(Ints);
    Ints codes = plane<Layout.low_bits>(lines, quad, 0);
    if constexpr (Layout.high_bits > 0) {
      codes |= plane<Layout.high_bits>(lines + Layout.low_bits * line_bytes, quad, Layout.low_bits);
    }
    return codes;
  }

 private:
  // `Bits` bits of each code of a quad, moved up by `shift`.
  template <int Bits>
  ALWAYS_INLINE static Ints plane(const std::byte* lines, int quad, int shift) {
    constexpr int quads_per_line = 8 / Bits;
    const Ints line = load<Ints>(lines + quad / quads_per_line * line_bytes);
    return move_bit(line, quad % quads_per_line * Bits, shift) &
           each_byte(((1 << Bits) - 1) << shift);
  }
};

}  // namespace burro::cpu::BURRO_ISA
