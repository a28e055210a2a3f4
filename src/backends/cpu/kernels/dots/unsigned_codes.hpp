#pragma once

// What the dots share whose instruction takes its codes without a sign, as on x86. A run starts
// from minus the zero code times the sum of its inputs, which centres the codes at no further cost.
namespace burro::cpu::BURRO_ISA {

template <PanelLayout Layout>
struct UnsignedCodesDot : DotDefaults<Layout> {
  static constexpr bool has_start = Layout.zero_code != 0;

  static Ints step_codes(Ints quad, int /*part*/) { return quad; }

  // Multiplies each lane's two 16-bit offsets by one pair of sums.
  static Ints offset_operand(Ints offsets) { return offsets; }
  static Ints add_offsets(Ints total, Ints operand, const int16_t* sums) {
    return total + dot_short_pairs(operand, broadcast(load<int32_t>(sums)));
  }
};

}  // namespace burro::cpu::BURRO_ISA
