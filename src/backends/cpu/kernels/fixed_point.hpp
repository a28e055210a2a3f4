#pragma once

#include "backends/cpu/kernels/math.hpp"

// F16 and BF16 weights and their inputs as 16-bit integers, with one step for each row of weights
// and one for each block of inputs. A block's total is at most the largest weight times the sum of
// the inputs' magnitudes, and the steps keep that within 31 bits.
namespace burro::cpu::BURRO_ISA {

constexpr int fixed_block_columns = 128;
constexpr int pair_columns = 2;

constexpr int largest_fixed_weight = 1 << 14;
constexpr int largest_fixed_input = INT16_MAX - 1;
constexpr int largest_fixed_input_sum = INT32_MAX / largest_fixed_weight - fixed_block_columns;

// Added to every step, so that zeros have an inverse too.
constexpr float smallest_step = 1e-30F;

struct FixedInputs {
  int16_t values[fixed_block_columns];
  float step;

  // Takes whole vectors. A NaN reaches the step through the sum.
  void round(const float* floats, int64_t columns) {
    constexpr int64_t bytes_ahead = 2048;
    Floats sums{};
    Floats highest{};
    for (int64_t column = 0; column < columns; column += lanes) {
      const auto magnitudes = Floats(load<Ints>(floats + column) & INT32_MAX);
      prefetch(floats + column, bytes_ahead);
      sums += magnitudes;
      highest = maximum(highest, magnitudes);
    }
    step = smallest_step + larger(sum_of_lanes(sums) * (1.0F / largest_fixed_input_sum),
                                  highest_lane(highest) * (1.0F / largest_fixed_input));
    const float inverse = 1 / step;
    using LaneWords = int16_t __attribute__((vector_size(lanes * sizeof(int16_t))));
    for (int64_t column = 0; column < columns; column += lanes) {
      const Ints numbers = round_to_ints(load_floats(floats + column) * inverse);
      store(values + column, __builtin_convertvector(numbers, LaneWords));
    }
  }
};

// One block of each panel of a bundle, rounded in registers at every use.
template <class Element>
struct StreamedFixedWeights {
  static constexpr bool has_next_tile = false;

  Floats inverse_steps[bundle_panels];
  Strided<const Element> panels;

  // Two columns, in the halves of each row's lane.
  ALWAYS_INLINE Ints pair(int64_t pair, int panel) const {
    const auto rounded = [&](int64_t column) INLINED {
      const Floats weights = load_floats(&panels[panel] + column * panel_rows);
      return Words(multiply_add(weights, inverse_steps[panel], broadcast(rounding_constant)));
    };
    return join_low_words(rounded(pair * pair_columns), rounded(pair * pair_columns + 1));
  }
};

// The same, rounded once into the cache for many tiles of tokens.
struct OpenFixedWeights {
  static constexpr bool has_next_tile = true;

  Ints pairs[fixed_block_columns / pair_columns][bundle_panels];

  Ints pair(int64_t pair, int panel) const { return pairs[pair][panel]; }
};

// Streamed weights that leave what they round in `opened`.
template <class Element>
struct OpeningFixedWeights {
  static constexpr bool has_next_tile = true;

  StreamedFixedWeights<Element> streamed;
  OpenFixedWeights* opened;

  ALWAYS_INLINE Ints pair(int64_t pair, int panel) const {
    const Ints rounded = streamed.pair(pair, panel);
    opened->pairs[pair][panel] = rounded;
    return rounded;
  }
};

}  // namespace burro::cpu::BURRO_ISA
