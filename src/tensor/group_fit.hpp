#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "tensor/codec.hpp"
#include "tensor/float16.hpp"

namespace burro {

// The values that a group's codes can stand for: base + step * level, for whole levels.
struct Grid {
  float step;
  float base;
};

// Zero where the true reciprocal could overflow a product.
inline float reciprocal_or_zero(float value) {
  constexpr float negligible = 1e-30F;
  return std::abs(value) > negligible ? 1 / value : 0;
}

// The values of one group of a block, and how well grids fit them.
template <ElementType Type>
class GroupFit {
 public:
  static constexpr CodeFormat format = code_format(Type);

  GroupFit() = default;

  explicit GroupFit(const float* values) {
    std::memcpy(values_.data(), values, sizeof(values_));
    Lanes lowest = splat(largest_half);
    Lanes highest = splat(-largest_half);
    for (Lanes& lanes : values_) {
      const auto is_number = (lanes <= 0) | (lanes > 0);
      lanes = clamped(is_number ? lanes : Lanes{}, -largest_half, largest_half);
      lowest = lanes < lowest ? lanes : lowest;
      highest = lanes > highest ? lanes : highest;
    }
    lowest_ = std::min(std::min(lowest[0], lowest[1]), std::min(lowest[2], lowest[3]));
    highest_ = std::max(std::max(highest[0], highest[1]), std::max(highest[2], highest[3]));
  }

  // The grid that reaches the extreme values, or would with `extra_levels` more levels.
  Grid spanning_grid(float extra_levels = 0) const {
    if (format.has_offsets) {
      const float base = std::min(lowest_, highest_base);
      return {(highest_ - base) / (highest_level + extra_levels), base};
    }
    // There are more levels below zero than above, so the largest magnitude goes there.
    const float extreme = highest_ > -lowest_ ? highest_ : lowest_;
    return {extreme / (lowest_level - extra_levels), 0};
  }

  // Rounds to grids a little coarser and finer than the spanning one, refits each by least squares,
  // and keeps the best.
  Grid best_grid() const {
    constexpr std::array extra_levels{-0.9F, -0.6F, -0.3F, 0.0F, 0.3F, 0.6F, 0.9F};
    Fit best{spanning_grid(), 0};
    for (const float extra : extra_levels) {
      const Fit fit = refit(spanning_grid(extra));
      best = fit.explained > best.explained ? fit : best;
    }
    return best.grid;
  }

  float squared_error(Grid grid) const {
    const float inverse_step = reciprocal_or_zero(grid.step);
    Lanes squares{};
    for (const Lanes& lanes : values_) {
      const Lanes shifted = lanes - grid.base;
      const Lanes error = shifted - grid.step * nearest_level(shifted * inverse_step);
      squares += error * error;
    }
    return total(squares);
  }

  void write_codes(Grid grid, uint8_t* codes) const {
    const float inverse_step = reciprocal_or_zero(grid.step);
    std::array<float, format.group_elements> levels;
    for (size_t index = 0; index < values_.size(); ++index) {
      const Lanes lanes = nearest_level((values_[index] - grid.base) * inverse_step);
      std::memcpy(&levels[index * lane_count], &lanes, sizeof(lanes));
    }
    for (size_t index = 0; index < levels.size(); ++index) {
      codes[index] = static_cast<int>(levels[index]) + format.zero_code;
    }
  }

 private:
  // Compilers may not reorder a sum of floats, so the lanes are spelled out.
  static constexpr int lane_count = 4;
  using Lanes = float __attribute__((vector_size(16)));

  // Other engines' Q8_0 kernels negate codes, which -128 would not survive.
  static constexpr float lowest_level = std::max(-format.zero_code, -127);
  static constexpr float highest_level = (1 << format.code_bits) - 1 - format.zero_code;

  // The groups of a block share the sign of their bases.
  static constexpr float highest_base =
      traits(Type).block_elements == format.group_elements ? largest_half : 0;

  struct Fit {
    Grid grid;
    float explained;  // the sum of the squared values, less the squared error
  };

  static Lanes splat(float value) { return Lanes{value, value, value, value}; }
  static float total(Lanes lanes) { return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]); }

  static Lanes clamped(Lanes lanes, float lowest, float highest) {
    lanes = lanes > splat(lowest) ? lanes : splat(lowest);
    return lanes < splat(highest) ? lanes : splat(highest);
  }

  static Lanes nearest_level(Lanes lanes) {
    constexpr float without_fraction = 0x1.8p23F;  // floats this large are whole numbers
    return (clamped(lanes, lowest_level, highest_level) + without_fraction) - without_fraction;
  }

  // The best grid for the levels that the values take on `grid`.
  Fit refit(Grid grid) const {
    const float inverse_step = reciprocal_or_zero(grid.step);
    Lanes values{};
    Lanes levels{};
    Lanes squares{};
    Lanes products{};
    for (const Lanes& lanes : values_) {
      const Lanes level = nearest_level((lanes - grid.base) * inverse_step);
      values += lanes;
      levels += level;
      squares += level * level;
      products += level * lanes;
    }
    return least_squares(total(values), total(levels), total(squares), total(products));
  }

  static Fit least_squares(float values, float levels, float squares, float products) {
    constexpr float count = format.group_elements;
    if (format.has_offsets) {
      const float spread = count * squares - levels * levels;
      const float step = (count * products - levels * values) * reciprocal_or_zero(spread);
      const float base = (values - step * levels) / count;
      if (base <= highest_base) {
        return {{step, base}, step * products + base * values};
      }
    }
    const float step = products * reciprocal_or_zero(squares);
    return {{step, 0}, step * products};
  }

  std::array<Lanes, format.group_elements / lane_count> values_;
  float lowest_;
  float highest_;
};

}  // namespace burro
