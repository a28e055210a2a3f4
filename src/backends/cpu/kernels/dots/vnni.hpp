#pragma once

#include "backends/cpu/kernels/dots/unsigned_codes.hpp"

// For x86 with VNNI, which adds four products of bytes to each 32-bit lane. See dot.hpp.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout>
struct Dot : UnsignedCodesDot<Layout> {
  static constexpr bool opens_to_bytes = has_small_scaled_codes(Layout);

  static Ints multiply(Ints codes, Ints inputs) { return accumulate(Ints{}, codes, inputs); }
  static Ints accumulate(Ints sum, Ints codes, Ints inputs) {
    return add_byte_quads(sum, codes, inputs);
  }
};

}  // namespace burro::cpu::BURRO_ISA
