// These run for every weight type that has kernels, on every instruction set of this processor.

#include <cmath>
#include <random>

#include "backends/cpu/weights/repack.hpp"
#include "kernel_test.hpp"

namespace burro::cpu {
namespace {

constexpr int bundle_rows = bundle_panels * panel_rows;
constexpr float largest_input = 127;

// Those of fixed_point.hpp.
constexpr int fixed_block_columns = 128;
constexpr float largest_fixed_weight = 16384;
constexpr float largest_fixed_input = 32766;
constexpr float largest_fixed_input_sum = 130943;

struct Case {
  std::string_view instruction_set;
  ElementType type;
  bool has_whole_vectors = false;  // only such rows of floats can go in fixed point
};

void PrintTo(const Case& tested, std::ostream* stream) {
  *stream << tested.instruction_set << "_" << traits(tested.type).name
          << (tested.has_whole_vectors ? "_whole" : "");
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const std::string_view name : supported_instruction_sets()) {
    for (const TypeTraits& type : all_element_types()) {
      if (kernels_for(name).matrix(type.type).expand != nullptr) {
        cases.push_back({name, type.type});
      }
      if (is_float(type.type)) {
        cases.push_back({name, type.type, true});
      }
    }
  }
  return cases;
}

std::vector<Case> float_cases() {
  std::vector<Case> cases = all_cases();
  std::erase_if(cases, [](const Case& tested) { return !tested.has_whole_vectors; });
  return cases;
}

class MatrixKernelsTest : public ::testing::TestWithParam<Case> {
 protected:
  // Odd counts of blocks or vectors: short, and long enough for several slices.
  std::vector<int64_t> widths() const {
    const int64_t block = GetParam().has_whole_vectors ? panel_rows : traits(type).block_elements;
    return {block, (1300 / block | 1) * block};
  }

  bool has_fixed_point() const {
    return GetParam().instruction_set == "avx512" && is_float(type) && type != ElementType::f32;
  }

  // Random bytes reach every code. Blocks whose scale is no ordinary number are drawn again.
  Weight random_matrix(int64_t columns) const {
    const TypeTraits& block = traits(type);
    std::mt19937 random(1);
    std::vector<std::byte> bytes(bundle_rows * byte_size(type, columns));
    std::vector<float> values(block.block_elements);
    const auto is_moderate = [](float value) { return std::abs(value) < 100; };
    const auto is_noticeable = [](float value) { return std::abs(value) > 0.1F; };
    for (size_t at = 0; at < bytes.size();) {
      std::generate_n(&bytes[at], block.block_bytes, [&] { return std::byte(random() >> 8); });
      decode(type, &bytes[at], values);
      if (std::ranges::all_of(values, is_moderate) && std::ranges::any_of(values, is_noticeable)) {
        at += block.block_bytes;
      }
    }
    return Weight::from_bytes("matrix", type, {bundle_rows, columns}, bytes);
  }

  Weight encoded_matrix(std::span<const float> weights) const {
    const int64_t columns = std::ssize(weights) / bundle_rows;
    std::vector<std::byte> bytes(bundle_rows * byte_size(type, columns));
    encode(type, weights, bytes.data());
    return Weight::from_bytes("matrix", type, {bundle_rows, columns}, bytes);
  }

  // Whole numbers times a power of two, with the largest that a kernel's inputs can hold in every
  // block: rounding them loses nothing.
  std::vector<float> exact_inputs(int64_t tokens, int64_t columns) const {
    std::vector<float> inputs = random_floats("inputs", tokens * columns);
    const int64_t block = has_fixed_point() ? fixed_block_columns : traits(type).block_elements;
    const float largest = has_fixed_point() ? largest_fixed_input : largest_input;
    for (int64_t index = 0; block > 1 && index < std::ssize(inputs); ++index) {
      const int64_t start = index - index % columns % block;
      const int64_t length = std::min(block, columns - start % columns);
      const float whole = index - start == start / block % length
                              ? largest
                              : std::round(inputs[index] * largest_input);
      inputs[index] = std::ldexp(whole, -static_cast<int>(start / block % 3));
    }
    return inputs;
  }

  // The same for weights, each row with a scale of its own.
  Weight exact_matrix(int64_t columns) const {
    if (!has_fixed_point()) {
      return random_matrix(columns);
    }
    constexpr float largest = 128;
    std::vector<float> weights = random_floats("weights", bundle_rows * columns);
    for (int64_t index = 0; index < std::ssize(weights); ++index) {
      const int64_t row = index / columns;
      const bool is_largest = index % columns == row * 21 % columns;
      const float whole = is_largest ? -largest : std::round(weights[index] * largest / 2);
      weights[index] = std::ldexp(whole, -static_cast<int>(row % 7));
    }
    return encoded_matrix(weights);
  }

  void pack(const Weight& matrix, std::byte* panels) const {
    std::vector<std::byte> scratch;
    for (int panel = 0; panel < bundle_panels; ++panel) {
      repack_panel(type, matrix.columns(),
                   matrix.read_rows(panel * panel_rows, panel_rows, scratch),
                   panels + panel * panel_bytes(type, matrix.columns()));
    }
  }

  // [token][row]
  std::vector<float> multiply(const ProductKernel& kernel, const Weight& matrix,
                              std::span<const float> inputs, const Tuning& tuning = {}) const {
    const int64_t columns = matrix.columns();
    const int tokens = static_cast<int>(inputs.size() / columns);
    const int64_t input_bytes = kernel.input_bytes(columns);
    const GuardedBytes panels(bundle_panels * panel_bytes(type, columns));
    const GuardedBytes prepared(tokens * input_bytes);
    const GuardedBytes sums(byte_size(ElementType::f32, tokens * bundle_rows));
    const GuardedBytes scratch(product_scratch_bytes);
    std::fill_n(sums.floats(), tokens * bundle_rows, NAN);
    pack(matrix, panels.data());
    for (int token = 0; token < tokens; ++token) {
      kernel.prepare(&inputs[token * columns], columns, prepared.data() + token * input_bytes);
    }
    kernel.multiply({panels.data(), panel_bytes(type, columns), columns, prepared.data(),
                     input_bytes, tokens, sums.floats(), scratch.data(), tuning});
    std::vector<float> results;
    for (int token = 0; token < tokens; ++token) {
      for (int panel = 0; panel < bundle_panels; ++panel) {
        const float* first = sums.floats() + (panel * tokens + token) * panel_rows;
        results.insert(results.end(), first, first + panel_rows);
      }
    }
    return results;
  }

  // Allows the rounding of floats, and `input_step` of error in each input.
  void expect_product(const ProductKernel& kernel, const Weight& matrix,
                      std::span<const float> inputs, double input_step = 0) const {
    const std::vector<float> results = multiply(kernel, matrix, inputs);
    const std::vector<float> weights = matrix.to_floats();
    const int64_t columns = matrix.columns();
    for (size_t index = 0; index < results.size(); ++index) {
      double expected = 0;
      double magnitude = 0;
      double weight_squares = 0;
      for (int64_t column = 0; column < columns; ++column) {
        const double weight = weights[index % bundle_rows * columns + column];
        const double product = weight * inputs[index / bundle_rows * columns + column];
        expected += product;
        magnitude += std::abs(product);
        weight_squares += weight * weight;
      }
      const double tolerance = 2e-5 * magnitude + input_step * std::sqrt(weight_squares);
      ASSERT_NEAR(results[index], expected, tolerance) << "output " << index << " of " << columns;
    }
  }

  FlushDenormals as_on_a_team;
  ElementType type = GetParam().type;
  MatrixKernels kernels = kernels_for(GetParam().instruction_set).matrix(type);
};

TEST_P(MatrixKernelsTest, RepackingLosesNothing) {
  const Weight matrix = random_matrix(widths().back());
  const int64_t columns = matrix.columns();
  const GuardedBytes panels(bundle_panels * panel_bytes(type, columns));
  pack(matrix, panels.data());
  const std::vector<float> expected = matrix.to_floats();
  const int64_t skipped = strip_columns;
  const GuardedBytes expanded(byte_size(ElementType::f32, (columns - skipped) * panel_rows));
  for (int row = 0; row < bundle_rows; ++row) {
    kernels.expand(panels.data() + row / panel_rows * panel_bytes(type, columns), skipped,
                   columns - skipped, expanded.floats());
    for (int64_t column = skipped; column < columns; ++column) {
      ASSERT_EQ(expanded.floats()[(column - skipped) * panel_rows + row % panel_rows],
                expected[row * columns + column]);
    }
  }
}

TEST_P(MatrixKernelsTest, AgreesWithDoublePrecision) {
  for (const int64_t columns : widths()) {
    const Weight exact = exact_matrix(columns);
    const Weight matrix = random_matrix(columns);
    for (const int tokens : {1, 3, 11, 22}) {
      expect_product(kernels.fast, exact, exact_inputs(tokens, columns));
      expect_product(kernels.precise, matrix, random_floats("any", tokens * columns));
    }
  }
}

TEST_P(MatrixKernelsTest, RoundsInputsToTheNearestStep) {
  // Rounding errors have a deviation of 0.29 steps; this allows five of them.
  const int64_t columns = widths().back();
  expect_product(kernels.fast, random_matrix(columns), random_floats("any", 2 * columns),
                 1.5 / largest_input);
}

class FloatKernelsTest : public MatrixKernelsTest {
 protected:
  static std::vector<float> identity() {
    std::vector<float> numbers(bundle_rows * bundle_rows);
    for (int row = 0; row < bundle_rows; ++row) {
      numbers[row * bundle_rows + row] = 1;
    }
    return numbers;
  }

  static bool is_nearest(float rounded, float value, float step) {
    return std::abs(rounded - value) <= 0.51F * step;
  }
};

// An identity matrix gives the inputs back as the kernel has rounded them.
TEST_P(FloatKernelsTest, OnlyFixedPointRoundsInputs) {
  const Weight matrix = encoded_matrix(identity());
  for (const float first : {0.5F, -1000.0F}) {
    std::vector<float> inputs = random_floats("any", bundle_rows);
    inputs[0] = first;
    float sum = 0;
    for (const float input : inputs) {
      sum += std::abs(input);
    }
    const float step =
        std::max(sum / largest_fixed_input_sum, std::abs(first) / largest_fixed_input);
    const std::vector<float> results = multiply(kernels.fast, matrix, inputs);
    for (int row = 0; row < bundle_rows; ++row) {
      EXPECT_PRED3(is_nearest, results[row], inputs[row], has_fixed_point() ? step : 0);
    }
    EXPECT_EQ(multiply(kernels.precise, matrix, inputs), inputs);
  }
}

// And inputs that form one give the weights back.
TEST_P(FloatKernelsTest, OnlyFixedPointRoundsWeights) {
  const Weight matrix = random_matrix(bundle_rows);
  const std::vector<float> weights = matrix.to_floats();
  const std::vector<float> results = multiply(kernels.fast, matrix, identity());
  for (int row = 0; row < bundle_rows; ++row) {
    const auto values = std::span(weights).subspan(row * bundle_rows, bundle_rows);
    const auto [lowest, highest] = std::ranges::minmax(values);
    const float step = has_fixed_point() ? std::max(-lowest, highest) / largest_fixed_weight : 0;
    for (int column = 0; column < bundle_rows; ++column) {
      ASSERT_PRED3(is_nearest, results[column * bundle_rows + row], values[column], step);
    }
  }
}

TEST_P(FloatKernelsTest, ZerosGiveZerosAndANanWeightReachesItsOwnRow) {
  std::vector<float> weights(bundle_rows * bundle_rows);
  weights[5] = NAN;
  for (const float input : {0.0F, 1.0F}) {
    const std::vector<float> results =
        multiply(kernels.fast, encoded_matrix(weights), std::vector<float>(bundle_rows, input));
    EXPECT_THAT(results.front(), ::testing::IsNan());
    EXPECT_THAT(std::vector(results.begin() + 1, results.end()), ::testing::Each(0));
  }
}

// The company and the tuning choose the tile's size, and whether weights are streamed or opened.
TEST_P(MatrixKernelsTest, ATokensBitsDoNotDependOnItsCompanyOrTheTuning) {
  constexpr int most_tokens = 19;
  const Weight matrix = random_matrix(widths().back());
  const std::vector<float> inputs = random_floats("any", most_tokens * matrix.columns());
  const auto expect_same_bits = [&](const ProductKernel& kernel, const Tuning& tuning) {
    const std::vector<float> together = multiply(kernel, matrix, inputs);
    for (int tokens = 1; tokens < most_tokens; ++tokens) {
      const auto company = std::span(inputs).last(tokens * matrix.columns());
      const std::vector<float> last = multiply(kernel, matrix, company, tuning);
      ASSERT_THAT(last, ::testing::ElementsAreArray(together.end() - last.size(), together.end()));
    }
  };
  expect_same_bits(kernels.precise, {});
  expect_same_bits(kernels.fast, {});
  expect_same_bits(kernels.fast, {.streamed_tokens = 1});
}

// A row of 1.5 or of -1.5 has the code furthest from the zero code throughout. With one zero in
// each group, a type with offsets has its highest code nearly throughout.
TEST_P(MatrixKernelsTest, ExtremeCodesAndInputsDoNotOverflow) {
  constexpr int64_t columns = 512;
  std::vector<float> weights;
  for (int row = 0; row < bundle_rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const bool is_zero = row % 4 >= 2 && column % chunk_columns == row / 4;
      weights.push_back(is_zero ? 0 : 1.5F - 3 * (row % 2));
    }
  }
  const Weight matrix = can_encode(type) ? encoded_matrix(weights) : random_matrix(columns);
  for (const int tokens : {1, 17}) {
    for (const float input : {largest_input, -largest_input}) {
      expect_product(kernels.fast, matrix, std::vector<float>(tokens * columns, input));
    }
  }
}

TEST_P(MatrixKernelsTest, ANanInputReachesEveryOutput) {
  std::vector<float> inputs = random_floats("any", widths().back());
  inputs[5] = NAN;
  EXPECT_THAT(multiply(kernels.fast, random_matrix(widths().back()), inputs),
              ::testing::Each(::testing::IsNan()));
}

INSTANTIATE_TEST_SUITE_P(, MatrixKernelsTest, ::testing::ValuesIn(all_cases()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FloatKernelsTest, ::testing::ValuesIn(float_cases()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace burro::cpu
