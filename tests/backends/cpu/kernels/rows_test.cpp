#include <cmath>
#include <numbers>
#include <numeric>

#include "kernel_test.hpp"
#include "tensor/float16.hpp"

namespace burro::cpu {
namespace {

class RowKernelsTest : public KernelTest {};

constexpr std::array<int64_t, 6> odd_sizes{1, 3, 15, 16, 33, 257};

double expected_activation(Activation activation, double x) {
  const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
  switch (activation) {
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::gelu_tanh:
      return x * (1 + std::tanh(inner)) / 2;
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::gelu_erf:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::tanh:
      return std::tanh(x);
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::relu_squared:
      return std::pow(std::max(x, 0.0), 2);
    case Activation::softplus:
      return x > 50 ? x : std::log1p(std::exp(x));
    case Activation::exp:
      return std::exp(std::min(x, 87.0));
    case Activation::clamped_silu:
      return std::min(x, 7.0) / (1 + std::exp(-1.702 * std::min(x, 7.0)));
    case Activation::clamped_plus_one:
      return std::clamp(x, -7.0, 7.0) + 1;
    default:
      return x;
  }
}

TEST_P(RowKernelsTest, NormalizesRowsOfAnyLength) {
  for (const int64_t size : odd_sizes) {
    for (const NormKind kind : {NormKind::rms, NormKind::layer}) {
      const GuardedBytes input(random_floats("input", size));
      const GuardedBytes weight(random_floats("weight", size));
      const GuardedBytes bias(random_floats("bias", size));
      const GuardedBytes output(size * sizeof(float));
      kernels.normalize({kind, 1e-3F, size, weight.floats(), bias.floats()}, input.floats(),
                        output.floats());
      const std::span<const float> row(input.floats(), size);
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      const double mean = kind == NormKind::layer ? sum / size : 0;
      double variance = 0;
      for (const double value : row) {
        variance += (value - mean) * (value - mean) / size;
      }
      for (int64_t index = 0; index < size; ++index) {
        const double normal = (row[index] - mean) / std::sqrt(variance + 1e-3);
        ASSERT_NEAR(output.floats()[index], normal * weight.floats()[index] + bias.floats()[index],
                    2e-6);
      }
    }
  }
}

TEST_P(RowKernelsTest, RotatesAnyNumberOfPairs) {
  for (const int64_t pairs : odd_sizes) {
    for (const Pairing pairing : {Pairing::halves, Pairing::adjacent}) {
      const GuardedBytes table(random_floats("table", 2 * pairs));
      const GuardedBytes input(random_floats("input", 2 * pairs));
      const GuardedBytes output(2 * pairs * sizeof(float));
      kernels.rotate(pairing, table.floats(), pairs, input.floats(), output.floats());
      for (int64_t pair = 0; pair < pairs; ++pair) {
        const int64_t first = pairing == Pairing::halves ? pair : 2 * pair;
        const int64_t second = pairing == Pairing::halves ? pair + pairs : first + 1;
        const double cosine = table.floats()[pair];
        const double sine = table.floats()[pairs + pair];
        const float* before = input.floats();
        ASSERT_NEAR(output.floats()[first], before[first] * cosine - before[second] * sine, 1e-6);
        ASSERT_NEAR(output.floats()[second], before[second] * cosine + before[first] * sine, 1e-6);
      }
    }
  }
}

TEST_P(RowKernelsTest, ActivatesSmallAndHugeValuesAndKeepsANan) {
  std::vector<float> values = random_floats("input", 4 * panel_rows);
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = std::ldexp(values[index], static_cast<int>(index) / 2 - 10);
  }
  values.back() = NAN;
  const GuardedBytes input(values);
  const GuardedBytes output(values.size() * sizeof(float));
  for (int number = 0; number <= static_cast<int>(last_activation); ++number) {
    const auto activation = static_cast<Activation>(number);
    SCOPED_TRACE(number);
    kernels.activate(activation, input.floats(), std::ssize(values) - 3, output.floats());
    for (size_t index = 0; index + 1 < values.size(); ++index) {
      const double expected = expected_activation(activation, values[index]);
      ASSERT_NEAR(
          output.floats()[index], expected,
          1e-6 * std::abs(expected) +
              (activation == Activation::tanh || activation == Activation::gelu_erf ? 3e-7 : 1e-7));
    }
    EXPECT_THAT(output.floats()[values.size() - 1], ::testing::IsNan());
  }
}

TEST_P(RowKernelsTest, FinishesAProductWithAllItsParts) {
  constexpr int tokens = 3;
  constexpr int stride = 40;
  constexpr int output_size = (tokens - 1) * stride + panel_rows;
  const GuardedBytes sums(random_floats("sums", tokens * panel_rows));
  const GuardedBytes up_sums(random_floats("up", tokens * panel_rows));
  const GuardedBytes bias(random_floats("bias", panel_rows));
  const GuardedBytes up_bias(random_floats("up bias", panel_rows));
  const GuardedBytes residual(random_floats("residual", output_size));
  const GuardedBytes output(output_size * sizeof(float));
  kernels.finish({sums.floats(), bias.floats(), Activation::silu, up_sums.floats(),
                  up_bias.floats(), Activation::clamped_plus_one, residual.floats(),
                  output.floats(), stride, tokens});
  for (int index = 0; index < tokens * panel_rows; ++index) {
    const int row = index % panel_rows;
    const int at = index / panel_rows * stride + row;
    const double gate =
        expected_activation(Activation::silu, sums.floats()[index] + bias.floats()[row]);
    const double up = up_sums.floats()[index] + up_bias.floats()[row] + 1;
    ASSERT_NEAR(output.floats()[at], gate * up + residual.floats()[at], 2e-6);
  }
}

TEST_P(RowKernelsTest, ConvolvesEachColumnAlone) {
  constexpr int taps = 3;
  constexpr int64_t width = 2 * panel_rows;
  const GuardedBytes weights(random_floats("weights", taps * width));
  const GuardedBytes bias(random_floats("bias", width));
  const GuardedBytes rows(random_floats("rows", taps * width));
  const GuardedBytes output(width * sizeof(float));
  const std::array<const float*, taps> inputs{rows.floats() + 2 * width, rows.floats(),
                                              rows.floats() + width};
  kernels.convolve({weights.floats(), bias.floats(), taps, width, Activation::silu}, inputs.data(),
                   output.floats());
  for (int64_t column = 0; column < width; ++column) {
    double sum = bias.floats()[column];
    for (int tap = 0; tap < taps; ++tap) {
      sum += double{weights.floats()[tap * width + column]} * inputs[tap][column];
    }
    ASSERT_NEAR(output.floats()[column], expected_activation(Activation::silu, sum), 2e-6);
  }
}

TEST_P(RowKernelsTest, RoundsKeysToHalvesAndSaturates) {
  std::vector<float> values = random_floats("key", 2 * panel_rows);
  values[0] = 1e9F;
  values[1] = -INFINITY;
  values[2] = 1e-6F;
  const GuardedBytes input(values);
  const GuardedBytes output(values.size() * sizeof(uint16_t));
  EXPECT_EQ(kernels.cache_encoder(CacheType::f16)(input.floats(), 29, output.data()), 1);
  for (int index = 0; index < 29; ++index) {
    EXPECT_EQ(reinterpret_cast<const uint16_t*>(output.data())[index],
              float_to_half(std::clamp(values[index], -largest_half, largest_half)));
  }
}

TEST_P(RowKernelsTest, RoundsKeysToBytesWithoutLookingPastTheirEnd) {
  for (const int64_t size : odd_sizes) {
    std::vector<float> values = random_floats("key", size);
    const float largest = std::abs(std::ranges::max(values, {}, [](float x) { return x * x; }));
    values.resize(round_up(size, panel_rows), 1000);
    const GuardedBytes input(values);
    const GuardedBytes output(std::ssize(values));
    const float scale = kernels.cache_encoder(CacheType::q8)(input.floats(), size, output.data());
    EXPECT_EQ(scale, largest / INT8_MAX);
    for (int64_t index = 0; index < size; ++index) {
      ASSERT_NEAR(static_cast<int8_t>(output.data()[index]), values[index] / scale, 0.501);
    }
  }
}

// Sixteen even steps over the whole range leave errors of a step over the root of 12.
TEST_P(RowKernelsTest, RoundsKeysToNibblesNoWorseThanEvenSteps) {
  constexpr int size = 256;
  const std::vector<float> values = random_floats("key", size);
  const GuardedBytes input(values);
  const GuardedBytes output(size);
  const float scale = kernels.cache_encoder(CacheType::q4)(input.floats(), size, output.data());
  double squares = 0;
  for (int index = 0; index < size; ++index) {
    const auto level = static_cast<int8_t>(output.data()[index]);
    ASSERT_EQ(level & 0xF, 8);
    squares += std::pow(level * scale - values[index], 2);
  }
  EXPECT_LT(std::sqrt(squares / size), 1.05 * (2.0 / 16) / std::sqrt(12));
}

ON_EVERY_INSTRUCTION_SET(RowKernelsTest);

}  // namespace
}  // namespace burro::cpu
