#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "tensor/bit_fields.hpp"
#include "tensor/codec.hpp"
#include "tensor/float16.hpp"
#include "tensor/group_fit.hpp"

namespace burro {

// Chooses the numbers of one block of an IQ2 or IQ3 type: a step for each group, then the nearest
// grid points.
template <ElementType Type>
class GridQuantizer {
 public:
  static void choose_codes(const float* values, BlockCodes& codes) {
    std::array<Group, group_count> groups;
    std::array<float, group_count> steps;
    for (int index = 0; index < group_count; ++index) {
      groups[index] = take_signs(values + index * group_size, &codes.codes[index * group_size]);
      steps[index] = best_step(groups[index]);
    }
    const float longest = *std::max_element(steps.begin(), steps.end());
    codes.scale =
        float_to_half(longest / format.multiplier_of(highest_group_scale) / format.scale_factor);
    const float unit = format.scale_of(codes.scale);
    for (int index = 0; index < group_count; ++index) {
      // Rounding down half of a multiple finds the nearest odd one.
      const float half_multiple = steps[index] * reciprocal_or_zero(unit) / 2;
      const int scale = static_cast<int>(std::min<float>(half_multiple, highest_group_scale));
      codes.group_scales[index] = static_cast<int8_t>(scale);
      write_points(groups[index], unit * format.multiplier_of(scale), index * group_size, codes);
    }
  }

 private:
  static constexpr CodeFormat format = code_format(Type);
  static constexpr int group_size = format.group_elements;
  static constexpr int group_count = traits(Type).block_elements / group_size;
  static constexpr int point_size = format.grid_elements;
  static constexpr int point_count = 1 << format.grid_index_bits;
  static constexpr int highest_group_scale = (1 << format.group_scale_bits) - 1;
  static constexpr bool has_even_signs = Type != ElementType::iq2_s && Type != ElementType::iq3_s;
  static constexpr float largest_level =
      *std::max_element(format.levels.begin(), format.levels.end());

  // Values with their codes' signs taken out.
  using Group = std::array<float, group_size>;

  struct Points {
    std::array<std::array<float, point_count>, point_size> levels{};
    std::array<float, point_count> half_squares{};
    float mean_level = 0;

    Points() {
      for (int point = 0; point < point_count; ++point) {
        for (int element = 0; element < point_size; ++element) {
          const float level = format.levels[magnitude_number(point, element)];
          levels[element][point] = level;
          half_squares[point] += level * level / 2;
          mean_level += level / (point_count * point_size);
        }
      }
    }
  };

  static const Points& points() {
    static const Points all;
    return all;
  }

  static uint8_t magnitude_number(int point, int element) {
    return block_layout::spread_nibbles(grid_codes(Type)[point]) >> 8 * element;
  }

  static Group take_signs(const float* values, uint8_t* codes) {
    Group group;
    for (int index = 0; index < group_size; ++index) {
      const float value = std::isnan(values[index]) ? 0 : values[index];
      group[index] = std::min(std::abs(value), largest_half);
      codes[index] = value < 0 ? code_sign_bit : 0;
    }
    for (int first = 0; has_even_signs && first < group_size; first += 8) {
      if (std::count(codes + first, codes + first + 8, code_sign_bit) % 2 != 0) {
        float* smallest = std::min_element(group.data() + first, group.data() + first + 8);
        *smallest = -*smallest;
        codes[smallest - group.data()] ^= code_sign_bit;
      }
    }
    return group;
  }

  // Halves the list until one is left, which vectorises.
  static float least_of(std::array<float, point_count> numbers) {
    for (int count = point_count / 2; count > 0; count /= 2) {
      for (int index = 0; index < count; ++index) {
        numbers[index] = std::min(numbers[index], numbers[count + index]);
      }
    }
    return numbers[0];
  }

  static int nearest_point(const float* values, float step) {
    const Points& all = points();
    std::array<float, point_count> distances;  // squared, less what all have in common, and scaled
    for (int point = 0; point < point_count; ++point) {
      float distance = all.half_squares[point] * step;
      for (int element = 0; element < point_size; ++element) {
        distance -= values[element] * all.levels[element][point];
      }
      distances[point] = distance;
    }
    return std::find(distances.begin(), distances.end(), least_of(distances)) - distances.begin();
  }

  struct Fit {
    float step;
    float explained;  // the sum of the squared values, less the squared error
  };

  // The best step for the points that the values take with `step`.
  static Fit refit(const Group& group, float step) {
    float squares = 0;
    float products = 0;
    for (int first = 0; first < group_size; first += point_size) {
      const int point = nearest_point(&group[first], step);
      squares += 2 * points().half_squares[point];
      for (int element = 0; element < point_size; ++element) {
        products += group[first + element] * points().levels[element][point];
      }
    }
    return {std::max(products / squares, 0.0F), products * products / squares};
  }

  // Matches either the largest value or the mean to that of the grid.
  static float best_step(const Group& group) {
    constexpr float beyond_rounding = 1 + 1e-5F;
    float largest = 0;
    float mean = 0;
    for (const float value : group) {
      largest = std::max(largest, value);
      mean += std::abs(value) / group_size;
    }
    const Fit spanning = refit(group, largest / largest_level);
    const Fit centred = refit(group, mean / points().mean_level);
    return centred.explained > spanning.explained * beyond_rounding ? centred.step : spanning.step;
  }

  static void write_points(const Group& group, float step, int start, BlockCodes& codes) {
    for (int first = 0; first < group_size; first += point_size) {
      const int point = nearest_point(&group[first], step);
      codes.grid_indices[(start + first) / point_size] = point;
      for (int element = 0; element < point_size; ++element) {
        codes.codes[start + first + element] |= magnitude_number(point, element);
      }
    }
  }
};

}  // namespace burro
