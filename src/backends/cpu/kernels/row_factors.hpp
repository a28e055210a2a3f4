#pragma once

#include "backends/cpu/kernels/input_block.hpp"

namespace burro::cpu::BURRO_ISA {

// What turns a block's integer totals into floats. It stays in registers for all the tokens of a
// tile.
template <PanelLayout Layout>
class RowFactors {
 public:
  template <class Block>
  ALWAYS_INLINE explicit RowFactors(const Block& block) {
    UNROLLED
    for (int vector = 0; vector < panel_vectors; ++vector) {
      scales_[vector] = block.scales(vector);
      if constexpr (Layout.has_offsets) {
        offsets_[vector] = block.offsets(vector);
        UNROLLED
        for (int pair = 0; pair < Layout.groups / 2; ++pair) {
          offset_operands_[pair][vector] = block.offset_operand(pair, vector);
        }
      }
    }
  }

  // Still without the input's own scale.
  ALWAYS_INLINE Floats apply(Ints totals, const InputBlock<Layout>& input, int vector) const {
    const Floats result = to_floats(totals) * scales_[vector];
    if constexpr (Layout.has_offsets) {
      return multiply_add(to_floats(offset_total(input, vector)), offsets_[vector], result);
    }
    return result;
  }

 private:
  // The sum over the block's groups of offset times inputs.
  ALWAYS_INLINE Ints offset_total(const InputBlock<Layout>& input, int vector) const {
    if constexpr (Layout.groups == 1) {
      return broadcast(int32_t{input.group_sums[0]});
    }
    Ints total{};
    UNROLLED
    for (int pair = 0; pair < Layout.groups / 2; ++pair) {
      total = Dot<Layout>::add_offsets(total, offset_operands_[pair][vector],
                                       input.group_sums + 2 * pair);
    }
    return total;
  }

  Floats scales_[panel_vectors]{};
  Floats offsets_[panel_vectors]{};
  Ints offset_operands_[(Layout.groups + 1) / 2][panel_vectors]{};
};

}  // namespace burro::cpu::BURRO_ISA
