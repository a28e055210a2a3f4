#pragma once

#include <bit>
#include <cstdint>

// Conversions between float and the bits of F16 and BF16. They round to nearest even, keep a NaN a
// NaN, and give the same result when denormals are flushed. None branches, so loops vectorise.
namespace burro {

constexpr float largest_half = 65504;
constexpr uint16_t half_sign_bit = 0x8000;

namespace float16_detail {

constexpr int32_t float_magnitude_mask = 0x7FFFFFFF;
constexpr int32_t float_infinity = 0x7F800000;
constexpr int32_t half_infinity = 0x7C00;
constexpr int32_t half_quiet_nan = 0x7E00;
constexpr int32_t bfloat_quiet_bit = 0x40;
constexpr int extra_mantissa_bits = 13;
constexpr int32_t exponent_unit = 1 << 23;
constexpr int32_t bias_difference = (127 - 15) * exponent_unit;
constexpr float smallest_normal_half = 0x1p-14F;

constexpr int32_t bits_of(float value) {
  return std::bit_cast<int32_t>(value);
}

// Compilers keep a branch for `?:` when one side does float arithmetic.
constexpr int32_t select(bool condition, int32_t if_true, int32_t if_false) {
  const int32_t mask = -static_cast<int32_t>(condition);
  return (if_true & mask) | (if_false & ~mask);
}

constexpr int32_t shift_rounding_to_even(uint32_t bits, int shift) {
  const uint32_t just_under_half = (1U << (shift - 1)) - 1;
  return static_cast<int32_t>((bits + just_under_half + ((bits >> shift) & 1)) >> shift);
}

}  // namespace float16_detail

inline float half_to_float(uint16_t half) {
  using namespace float16_detail;
  const int32_t magnitude = half & ~half_sign_bit;
  const int32_t normal = (magnitude << extra_mantissa_bits) + bias_difference;
  const int32_t not_finite = normal | float_infinity;
  const int32_t subnormal =
      bits_of(std::bit_cast<float>(normal + exponent_unit) - smallest_normal_half);
  const int32_t finite = select(normal < bits_of(smallest_normal_half), subnormal, normal);
  const int32_t sign = (half & half_sign_bit) << 16;
  return std::bit_cast<float>(sign | select(magnitude >= half_infinity, not_finite, finite));
}

inline uint16_t float_to_half(float value) {
  using namespace float16_detail;
  // Floats from 0.5 up are as far apart as subnormal halves, so adding it rounds to those.
  constexpr float aligner = 0.5F;
  constexpr float first_overflow = 65536;
  const int32_t magnitude = bits_of(value) & float_magnitude_mask;
  const int32_t normal = shift_rounding_to_even(magnitude - bias_difference, extra_mantissa_bits);
  const int32_t subnormal = bits_of(std::bit_cast<float>(magnitude) + aligner) - bits_of(aligner);
  const int32_t finite = select(magnitude < bits_of(smallest_normal_half), subnormal, normal);
  const int32_t not_finite = select(magnitude > float_infinity, half_quiet_nan, half_infinity);
  const int32_t sign = (bits_of(value) >> 16) & half_sign_bit;
  return sign | select(magnitude >= bits_of(first_overflow), not_finite, finite);
}

inline float bfloat_to_float(uint16_t bfloat) {
  return std::bit_cast<float>(uint32_t{bfloat} << 16);
}

inline uint16_t float_to_bfloat(float value) {
  using namespace float16_detail;
  const int32_t bits = bits_of(value);
  const bool is_nan = (bits & float_magnitude_mask) > float_infinity;
  return select(is_nan, (bits >> 16) | bfloat_quiet_bit, shift_rounding_to_even(bits, 16));
}

}  // namespace burro
