#pragma once

#include "backends/cpu/kernels/fixed_point.hpp"
#include "backends/cpu/kernels/prefetching.hpp"

// One block of all panels of a bundle times some tokens, in exact 16-bit integers.
namespace burro::cpu::BURRO_ISA {

// What the tiles of one block share. Until the last block, sums count steps of the weights.
struct FixedBlock {
  Floats weight_steps[bundle_panels];
  ReadAhead read_ahead;  // each tile goes on where the one before it stopped
  int64_t pair_count;
  bool is_first;
  bool is_last;

  void move_to(int64_t column, int64_t columns) {
    pair_count = smaller<int64_t>(fixed_block_columns, columns - column) / pair_columns;
    is_first = column == 0;
    is_last = column + fixed_block_columns >= columns;
  }
};

template <int Tokens>
class FixedPointTile {
 public:
  using Inputs = Strided<const FixedInputs>;

  // Each panel's `sums` are [token][panel_rows].
  template <class Weights>
  [[gnu::noinline]] static void multiply(const Weights& __restrict weights, FixedBlock& block,
                                         Inputs inputs, Strided<float> sums) {
    if constexpr (Weights::has_next_tile) {
      prefetch_next_tile<Tokens, 1>(inputs, 0);
    }
    Totals totals = {};
    add_pairs(weights, block, inputs, totals);
    add_block(block, inputs, totals, sums);
  }

 private:
  using Totals = Ints[Tokens][bundle_panels];

  // The copies of the block's fields stay in registers.
  template <class Weights>
  ALWAYS_INLINE static void add_pairs(const Weights& weights, FixedBlock& block, Inputs inputs,
                                      Totals& totals) {
    ReadAhead read_ahead = block.read_ahead;
    const int64_t pair_count = block.pair_count;
    ROLLED
    for (int64_t pair = 0; pair < pair_count; ++pair) {
      read_ahead.advance();
      add_pair(weights, pair, inputs, totals);
    }
    block.read_ahead.streams.first = read_ahead.streams.first;
  }

  template <class Weights>
  ALWAYS_INLINE static void add_pair(const Weights& weights, int64_t pair, Inputs inputs,
                                     Totals& totals) {
    Ints pairs[bundle_panels];
    UNROLLED
    for (int panel = 0; panel < bundle_panels; ++panel) {
      pairs[panel] = weights.pair(pair, panel);
      keep_in_register(pairs[panel]);
    }
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      const Ints values = broadcast(load<int32_t>(inputs[token].values + pair * pair_columns));
      UNROLLED
      for (int panel = 0; panel < bundle_panels; ++panel) {
        Ints sum = add_short_pairs(totals[token][panel], pairs[panel], values);
        keep_in_register(sum);
        totals[token][panel] = sum;
      }
    }
  }

  // The first block starts the sums and the last scales them, which saves two passes over them.
  ALWAYS_INLINE static void add_block(const FixedBlock& block, Inputs inputs, const Totals& totals,
                                      Strided<float> sums) {
    const bool is_first = block.is_first;
    const bool is_last = block.is_last;
    UNROLLED
    for (int panel = 0; panel < bundle_panels; ++panel) {
      float* place = &sums[panel];
      UNROLLED
      for (int token = 0; token < Tokens; ++token, place += panel_rows) {
        const Floats earlier = is_first ? Floats{} : load_floats(place);
        const Floats sum =
            multiply_add(to_floats(totals[token][panel]), broadcast(inputs[token].step), earlier);
        store(place, is_last ? sum * block.weight_steps[panel] : sum);
      }
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
