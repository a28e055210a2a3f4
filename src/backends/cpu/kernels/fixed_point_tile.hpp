#pragma once

#include "backends/cpu/kernels/fixed_point.hpp"
#include "backends/cpu/kernels/prefetching.hpp"

// One block of all panels of a bundle times some tokens, in exact 16-bit integers.
namespace burro::cpu::BURRO_ISA {

template <int Tokens>
class FixedPointTile {
 public:
  using Inputs = Strided<const FixedInputs>;

  // Adds to each panel's `sums`, which are [token][panel_rows] and count steps of the weights.
  template <class Weights>
  [[gnu::noinline]] static void multiply(const Weights& weights, int64_t pair_count, Inputs inputs,
                                         Strided<float> sums, ReadAhead read_ahead) {
    if constexpr (!Weights::is_streamed) {
      prefetch_next_tile<Tokens, 1>(inputs, 0);
    }
    Totals totals = {};
    ROLLED
    for (int64_t pair = 0; pair < pair_count; ++pair) {
      read_ahead.advance();
      add_pair(weights, pair, inputs, totals);
    }
    add_block(inputs, totals, sums);
  }

 private:
  using Totals = Ints[Tokens][bundle_panels];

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

  ALWAYS_INLINE static void add_block(Inputs inputs, const Totals& totals, Strided<float> sums) {
    UNROLLED
    for (int token = 0; token < Tokens; ++token) {
      const Floats step = broadcast(inputs[token].step);
      UNROLLED
      for (int panel = 0; panel < bundle_panels; ++panel) {
        float* sum = &sums[panel] + token * panel_rows;
        store(sum, multiply_add(to_floats(totals[token][panel]), step, load_floats(sum)));
      }
    }
  }
};

}  // namespace burro::cpu::BURRO_ISA
