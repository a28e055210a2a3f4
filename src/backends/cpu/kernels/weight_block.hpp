#pragma once

#include <cstddef>

#include "backends/cpu/kernels/dot.hpp"

// One block of a quantized panel, in the two forms that the integer tile reads.
namespace burro::cpu::BURRO_ISA {

// As it is stored (see panel_layout.hpp): unpacked in registers at every use.
template <PanelLayout Layout, class Codes>
struct PackedBlock {
  static constexpr bool is_streamed = true;

  static constexpr PanelLayout layout = Layout;

  std::byte bytes[Codes::block_bytes];

  ALWAYS_INLINE Ints quad_codes(int chunk, int quad, int vector) const {
    const Ints codes = Codes::quad(bytes, chunk, quad, vector);
    return Layout.has_levels ? look_up_bytes(layout.levels, codes) : codes;
  }

  ALWAYS_INLINE Ints step_codes(int chunk, int step, int vector) const {
    constexpr int quad_steps = quad_columns / Dot<Layout>::step_columns;
    return Dot<Layout>::step_codes(quad_codes(chunk, step / quad_steps, vector), step % quad_steps);
  }

  // For a Dot that pairs tokens: an even step and the next one, rearranged between them.
  ALWAYS_INLINE Ints square_codes(int chunk, int step, int vector) const {
    const int even = step - step % 2;
    return Dot<Layout>::square_codes(step_codes(chunk, even, vector),
                                     step_codes(chunk, even + 1, vector), step % 2);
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

  ALWAYS_INLINE Ints offset_operand(int pair, int vector) const {
    return Dot<Layout>::offset_operand(group_offset_pair(pair, vector));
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

// What RowFactors needs of a block that is unpacked into the cache.
template <PanelLayout Layout>
class OpenScales {
 public:
  Ints offset_operand(int pair, int vector) const { return offset_operands_[pair][vector]; }
  Floats scales(int vector) const { return scales_[vector]; }
  Floats offsets(int vector) const { return offsets_[vector]; }

 protected:
  template <class Packed>
  void open_scales(const Packed& packed, int vector) {
    scales_[vector] = packed.scales(vector);
    if constexpr (Layout.has_offsets) {
      offsets_[vector] = packed.offsets(vector);
      for (int pair = 0; pair < Layout.groups / 2; ++pair) {
        offset_operands_[pair][vector] = packed.offset_operand(pair, vector);
      }
    }
  }

 private:
  Ints offset_operands_[(Layout.groups + 1) / 2][panel_vectors];
  Floats scales_[panel_vectors];
  Floats offsets_[panel_vectors];
};

// Unpacked once into the cache, for many tiles of tokens.
template <PanelLayout Layout>
class OpenBlock : public OpenScales<Layout> {
 public:
  static constexpr bool is_streamed = false;

  template <class Packed>
  void open(const Packed& packed) {
    for (int chunk = 0; chunk < Layout.chunks; ++chunk) {
      UNROLLED
      for (int step = 0; step < chunk_steps; step += 2) {
        UNROLLED
        for (int vector = 0; vector < panel_vectors; ++vector) {
          // Both before either is stored, since neighbouring steps come from the same bytes.
          const Ints first = tile_codes(packed, chunk, step, vector);
          const Ints second = tile_codes(packed, chunk, step + 1, vector);
          codes_[chunk][step][vector] = first;
          codes_[chunk][step + 1][vector] = second;
        }
      }
    }
    for (int vector = 0; vector < panel_vectors; ++vector) {
      this->open_scales(packed, vector);
      for (int group = 0; Layout.groups > 1 && group < Layout.groups; ++group) {
        scale_operands_[group][vector] = packed.scale_operand(group, vector);
      }
    }
  }

  Ints step_codes(int chunk, int step, int vector) const { return codes_[chunk][step][vector]; }
  Ints square_codes(int chunk, int step, int vector) const { return codes_[chunk][step][vector]; }
  Ints scale_operand(int group, int vector) const { return scale_operands_[group][vector]; }

 private:
  static constexpr int chunk_steps = chunk_columns / Dot<Layout>::step_columns;

  template <class Packed>
  ALWAYS_INLINE static Ints tile_codes(const Packed& packed, int chunk, int step, int vector) {
    if constexpr (Dot<Layout>::pairs_tokens) {
      return packed.square_codes(chunk, step, vector);
    }
    return packed.step_codes(chunk, step, vector);
  }

  Ints codes_[Layout.chunks][chunk_steps][panel_vectors];
  Ints scale_operands_[Layout.groups][panel_vectors];
};

}  // namespace burro::cpu::BURRO_ISA
