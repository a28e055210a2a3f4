#pragma once

#include <cstdint>

namespace burro {

constexpr int64_t divide_rounding_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return divide_rounding_up(value, multiple) * multiple;
}

}  // namespace burro
