#pragma once

#include "backends/cpu/kernels/vectors.hpp"

namespace burro::cpu::BURRO_ISA {

// Adding this pushes a float's fraction out of its mantissa, and leaves the integer in the low
// bits.
constexpr float rounding_constant = 0x1.8p23F;

// To the nearest, ties to even, for magnitudes below 2^22.
inline Ints round_to_ints(Floats values) {
  return Ints(values + rounding_constant) - Ints(broadcast(rounding_constant));
}

// Combines a vector's halves until one lane is left.
template <class Vector, class Combine>
ALWAYS_INLINE auto fold_lanes(Vector values, const Combine& combine) {
  using Lane = std::remove_cvref_t<decltype(values[0])>;
  if constexpr (sizeof(Vector) == 4 * sizeof(Lane)) {
    values = combine(values, __builtin_shufflevector(values, values, 2, 3, 0, 1));
    return Lane{combine(values, __builtin_shufflevector(values, values, 1, 0, 3, 2))[0]};
  } else if constexpr (sizeof(Vector) == 8 * sizeof(Lane)) {
    return fold_lanes(combine(__builtin_shufflevector(values, values, 0, 1, 2, 3),
                              __builtin_shufflevector(values, values, 4, 5, 6, 7)),
                      combine);
  } else {
    return fold_lanes(
        combine(__builtin_shufflevector(values, values, 0, 1, 2, 3, 4, 5, 6, 7),
                __builtin_shufflevector(values, values, 8, 9, 10, 11, 12, 13, 14, 15)),
        combine);
  }
}

inline float sum_of_lanes(Floats values) {
  return fold_lanes(values, [](auto left, auto right) { return left + right; });
}

template <class Vector>
auto highest_lane(Vector values) {
  return fold_lanes(values, [](auto left, auto right) { return left > right ? left : right; });
}

constexpr int largest_input = 127;

// The step with which some floats round to 8 bits.
struct ByteScale {
  float step;
  float inverse;
};

// Magnitudes are compared as integers, so that a NaN wins and reaches the result.
ALWAYS_INLINE ByteScale byte_scale(const float* values, int64_t count) {
  constexpr float too_small_to_invert = 1e-30F;
  Ints highest{};
  const int64_t in_vectors = count / lanes * lanes;
  for (int64_t index = 0; index < in_vectors; index += lanes) {
    const Ints magnitudes = load<Ints>(values + index) & INT32_MAX;
    highest = magnitudes > highest ? magnitudes : highest;
  }
  int32_t bits = highest_lane(highest);
  for (int64_t index = in_vectors; index < count; ++index) {
    const int32_t magnitude = load<int32_t>(values + index) & INT32_MAX;
    bits = magnitude > bits ? magnitude : bits;
  }
  const auto largest = __builtin_bit_cast(float, bits);
  return {largest / largest_input, largest > too_small_to_invert ? largest_input / largest : 0};
}

// The highest power's term comes first.
template <int Count>
ALWAYS_INLINE Floats polynomial(const float (&terms)[Count], Floats x) {
  Floats sum = broadcast(terms[0]);
  UNROLLED
  for (int term = 1; term < Count; ++term) {
    sum = multiply_add(sum, x, broadcast(terms[term]));
  }
  return sum;
}

// e^x = 2^n * e^r with |r| <= ln(2) / 2, within 3e-7. It levels off beyond |x| = 87; a NaN stays.
inline Floats exponential(Floats x) {
  constexpr float limit = 87;
  constexpr float log2_e = 1.44269504F;
  constexpr float ln2_high = 0.693359375F;  // few bits, so that n times it is exact
  constexpr float ln2_low = -2.12194440e-4F;
  constexpr float taylor[] = {1 / 720.0F, 1 / 120.0F, 1 / 24.0F, 1 / 6.0F, 1 / 2.0F, 1, 1};

  x = maximum(broadcast(-limit), minimum(broadcast(limit), x));
  const Floats shifted = multiply_add(x, broadcast(log2_e), broadcast(rounding_constant));
  const Floats n = shifted - rounding_constant;
  Floats r = multiply_add(n, broadcast(-ln2_high), x);
  r = multiply_add(n, broadcast(-ln2_low), r);
  return polynomial(taylor, r) *
         Floats((Ints(shifted) << float_mantissa_bits) + Ints(broadcast(1.0F)));
}

}  // namespace burro::cpu::BURRO_ISA
