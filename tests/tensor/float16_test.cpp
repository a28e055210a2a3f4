#include "tensor/float16.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace burro {
namespace {

constexpr uint16_t half_infinity = 0x7C00;
constexpr uint16_t bfloat_infinity = 0x7F80;
constexpr float infinity = std::numeric_limits<float>::infinity();

// Checks the values around the midpoint of every two neighbours below `end`.
void expect_nearest_even(float (*widen)(uint16_t), uint16_t (*narrow)(float), uint16_t end) {
  for (uint16_t below = 0; below + 1 < end; ++below) {
    const uint16_t above = below + 1;
    const float middle = widen(below) + (widen(above) - widen(below)) / 2;
    ASSERT_EQ(narrow(widen(below)), below);
    ASSERT_EQ(narrow(-widen(below)), below | half_sign_bit);
    ASSERT_EQ(narrow(std::nextafter(middle, 0.0F)), below);
    ASSERT_EQ(narrow(middle), below % 2 == 0 ? below : above);
    ASSERT_EQ(narrow(std::nextafter(middle, infinity)), above);
  }
}

TEST(Float16, EveryFiniteHalfHasItsDefinedValue) {
  for (uint16_t half = 0; half < half_infinity; ++half) {
    const int exponent = half / 1024;
    const int mantissa = half % 1024;
    const double value =
        exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(1024 + mantissa, exponent - 25);
    ASSERT_EQ(half_to_float(half), value);
    ASSERT_EQ(half_to_float(half | half_sign_bit), -value);
  }
}

TEST(Float16, HalvesRoundToNearestEven) {
  expect_nearest_even(half_to_float, float_to_half, half_infinity);
}

TEST(Float16, BfloatsRoundToNearestEven) {
  EXPECT_EQ(bfloat_to_float(0xC049), -3.140625F);
  expect_nearest_even(bfloat_to_float, float_to_bfloat, bfloat_infinity);
}

TEST(Float16, OverflowGivesInfinity) {
  EXPECT_EQ(half_to_float(float_to_half(65519)), largest_half);
  EXPECT_EQ(half_to_float(float_to_half(65520)), infinity);
  EXPECT_EQ(half_to_float(float_to_half(-1e30F)), -infinity);
  EXPECT_EQ(float_to_half(infinity), half_infinity);
  EXPECT_EQ(float_to_bfloat(std::numeric_limits<float>::max()), bfloat_infinity);
}

TEST(Float16, NanStaysNan) {
  for (const uint32_t bits : {0x7F800001U, 0x7FC00000U, 0x7FFFFFFFU, 0xFFFFFFFFU}) {
    EXPECT_TRUE(std::isnan(half_to_float(float_to_half(std::bit_cast<float>(bits)))));
    EXPECT_TRUE(std::isnan(bfloat_to_float(float_to_bfloat(std::bit_cast<float>(bits)))));
  }
}

}  // namespace
}  // namespace burro
