#pragma once

#include <cstddef>

#include "backends/cpu/kernels/dot.hpp"

// One block of a quantized panel, in the two forms that the integer tile reads.
namespace burro::cpu::BURRO_ISA {

// As it is stored (see panel_layout.hpp): unpacked in registers at every use.
template <PanelLayout Layout>
struct PackedBlock {
  static constexpr bool is_streamed = true;

  static constexpr PanelLayout layout = Layout;

  std::byte bytes[Layout.block_bytes];

  // `Bits` bits of each code of a quad, moved up by `shift`.
  template <int Bits>
  ALWAYS_INLINE static Ints plane(const std::byte* lines, int quad, int shift) {
    constexpr int quads_per_line = 8 / Bits;
    constexpr auto mask = static_cast<int32_t>(0x01010101U * ((1U << Bits) - 1));
    const Ints line = load<Ints>(lines + quad / quads_per_line * line_bytes);
    const int distance = quad % quads_per_line * Bits - shift;
    return (distance >= 0 ? line >> distance : line << -distance) & (mask << shift);
  }

  ALWAYS_INLINE Ints quad_codes(int chunk, int quad, int vector) const {
    const std::byte* lines =
        bytes + Layout.codes_at + chunk * Layout.code_bits * line_bytes + vector * sizeof(Ints);
    Ints codes = plane<Layout.low_bits>(lines, quad, 0);
    if constexpr (Layout.high_bits > 0) {
      codes |= plane<Layout.high_bits>(lines + Layout.low_bits * line_bytes, quad, Layout.low_bits);
    }
    return Layout.has_levels ? look_up_bytes(layout.levels, codes) : codes;
  }

  ALWAYS_INLINE Ints step_codes(int chunk, int step, int vector) const {
    constexpr int quad_steps = quad_columns / Dot<Layout>::step_columns;
    return Dot<Layout>::step_codes(quad_codes(chunk, step / quad_steps, vector), step % quad_steps);
  }

  ALWAYS_INLINE Ints group_scales(int group, int vector) const {
    const std::byte* rows = bytes + Layout.group_scales_at + vector * lanes;
    if constexpr (Layout.nibble_groups) {
      const Ints scales =
          load_bytes_as_ints(rows + group / 2 * panel_rows) >> (group % 2 * 4) & 0xF;
      return Layout.odd_scales ? scales + scales + 1 : scales;
    }
    return load_bytes_as_ints(rows + group * panel_rows);
  }

  ALWAYS_INLINE Ints scale_operand(int group, int vector) const {
    return Dot<Layout>::scale_operand(group_scales(group, vector));
  }

  // Two groups' offsets, in the 16-bit halves of each lane.
  ALWAYS_INLINE Ints group_offset_pair(int pair, int vector) const {
    const std::byte* rows = bytes + Layout.group_offsets_at + 2 * vector * lanes;
    if constexpr (Layout.nibble_groups) {
      return load_bytes_as_shorts(rows + pair / 2 * 2 * panel_rows) >> (pair % 2 * 4) & 0x000F000F;
    }
    return load_bytes_as_shorts(rows + pair * 2 * panel_rows);
  }

  Floats scales(int vector) const {
    if constexpr (Layout.exponent_scales) {
      // The two smallest powers are denormal, and so zero.
      const Ints exponents = (load_bytes_as_ints(bytes + vector * lanes) & 0xFF) - 1;
      return Floats((exponents > 0 ? exponents : Ints{}) << float_mantissa_bits);
    }
    const Floats halves = load_halves(bytes + vector * lanes * sizeof(Half));
    return Layout.scale_divisor == 1 ? halves : halves * (1.0F / Layout.scale_divisor);
  }

  Floats offsets(int vector) const {
    return load_halves(bytes + Layout.offsets_at + vector * lanes * sizeof(Half));
  }
};

// Unpacked once into the cache, for many tiles of tokens.
template <PanelLayout Layout>
class OpenBlock {
 public:
  static constexpr bool is_streamed = false;

  void open(const PackedBlock<Layout>& packed) {
    for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
      UNROLLED
      for (int step = 0; step < chunk_steps; ++step) {
        UNROLLED
        for (int vector = 0; vector < panel_vectors; ++vector) {
          codes_[chunk][step][vector] = packed.step_codes(chunk, step, vector);
        }
      }
    }
    for (int vector = 0; vector < panel_vectors; ++vector) {
      open_scales(packed, vector);
    }
  }

  Ints step_codes(int chunk, int step, int vector) const { return codes_[chunk][step][vector]; }
  Ints scale_operand(int group, int vector) const { return scale_operands_[group][vector]; }
  Ints group_offset_pair(int pair, int vector) const { return offset_pairs_[pair][vector]; }
  Floats scales(int vector) const { return scales_[vector]; }
  Floats offsets(int vector) const { return offsets_[vector]; }

 private:
  static constexpr int chunk_steps = chunk_columns / Dot<Layout>::step_columns;

  void open_scales(const PackedBlock<Layout>& packed, int vector) {
    scales_[vector] = packed.scales(vector);
    for (int group = 0; Layout.groups > 1 && group < Layout.groups; ++group) {
      scale_operands_[group][vector] = packed.scale_operand(group, vector);
    }
    if constexpr (Layout.has_offsets) {
      offsets_[vector] = packed.offsets(vector);
      for (int pair = 0; pair < Layout.groups / 2; ++pair) {
        offset_pairs_[pair][vector] = packed.group_offset_pair(pair, vector);
      }
    }
  }

  Ints codes_[Layout.chunks][chunk_steps][panel_vectors];
  Ints scale_operands_[Layout.groups][panel_vectors];
  Ints offset_pairs_[(Layout.groups + 1) / 2][panel_vectors];
  Floats scales_[panel_vectors];
  Floats offsets_[panel_vectors];
};

}  // namespace burro::cpu::BURRO_ISA
