#include <cmath>

#include "kernel_test.hpp"

namespace burro::cpu {
namespace {

constexpr int scan_key_size = 11;
constexpr int tokens = 9;
constexpr std::array rules{ScanRule::gated, ScanRule::delta, ScanRule::selective, ScanRule::wkv};

// Rows of numbers from `low` to `high`, which end at a guard page.
class Operand {
 public:
  Operand(const std::string& name, int rows, int width, float low, float high)
      : width_(width), bytes_(random_floats(name, rows * width)) {
    for (float& value : std::span(bytes_.floats(), rows * width)) {
      value = low + (high - low) * std::min(1.0F, std::abs(value));
    }
  }

  double at(int row, int column = 0) const { return bytes_.floats()[row * width_ + column]; }
  FloatRows from(int row) const { return {bytes_.floats() + row * width_, width_}; }

 private:
  int width_;
  GuardedBytes bytes_;
};

class ScanCase {
 public:
  ScanCase(ScanRule rule, int columns)
      : rule_(rule),
        columns_(columns),
        values_("values", tokens, columns, -2, 2),
        decays_("decays", tokens, rule == ScanRule::wkv ? scan_key_size : 1, 0.5F, 1),
        strengths_("strengths", tokens, strength_width(), 0, 1) {}

  std::vector<float> run(const Kernels& kernels, int chunk) const {
    const GuardedBytes state(scan_key_size * scan_columns * sizeof(float));
    const GuardedBytes outputs(tokens * columns_ * sizeof(float));
    for (int first = 0; first < tokens; first += chunk) {
      kernels.scan(rule_)({state.floats(), scan_key_size, columns_, std::min(chunk, tokens - first),
                           queries_.from(first), keys_.from(first), values_.from(first),
                           rule_ == ScanRule::selective ? rates_.from(0) : decays_.from(first),
                           strengths_.from(first), erased_.from(first),
                           outputs.floats() + first * columns_, columns_});
    }
    return {outputs.floats(), outputs.floats() + tokens * columns_};
  }

  std::vector<float> expected() const {
    std::vector<float> outputs(tokens * columns_);
    for (int column = 0; column < columns_; ++column) {
      Column state{};
      for (int token = 0; token < tokens; ++token) {
        advance(state, token, column);
        outputs[token * columns_ + column] = static_cast<float>(read(state, queries_, token));
      }
    }
    return outputs;
  }

 private:
  using Column = std::array<double, scan_key_size>;

  int strength_width() const {
    if (rule_ == ScanRule::wkv) {
      return scan_key_size;
    }
    return rule_ == ScanRule::selective ? columns_ : 1;
  }

  static double read(const Column& state, const Operand& weights, int token) {
    double sum = 0;
    for (int row = 0; row < scan_key_size; ++row) {
      sum += state[row] * weights.at(token, row);
    }
    return sum;
  }

  void advance(Column& state, int token, int column) const {
    const double value = values_.at(token, column);
    const double recalled = read(state, rule_ == ScanRule::wkv ? erased_ : keys_, token);
    for (int row = 0; row < scan_key_size; ++row) {
      const double key = keys_.at(token, row);
      if (rule_ == ScanRule::wkv) {
        state[row] = state[row] * decays_.at(token, row) + key * value -
                     erased_.at(token, row) * strengths_.at(token, row) * recalled;
      } else if (rule_ == ScanRule::selective) {
        const double step = strengths_.at(token, column);
        state[row] = state[row] * std::exp(step * rates_.at(row, column)) + key * step * value;
      } else {
        const double known = rule_ == ScanRule::delta ? decays_.at(token) * recalled : 0;
        state[row] = state[row] * decays_.at(token) + key * strengths_.at(token) * (value - known);
      }
    }
  }

  ScanRule rule_;
  int columns_;
  Operand queries_{"queries", tokens, scan_key_size, -1, 1};
  Operand keys_{"keys", tokens, scan_key_size, -0.5F, 0.5F};
  Operand erased_{"erased", tokens, scan_key_size, -0.5F, 0.5F};
  Operand rates_{"rates", scan_key_size, scan_columns, -200, 0};
  Operand values_;
  Operand decays_;
  Operand strengths_;
};

class ScanKernelTest : public KernelTest {};

TEST_P(ScanKernelTest, AgreesWithDoublePrecisionAndHasTheSameBitsInAnyChunks) {
  for (const ScanRule rule : rules) {
    for (const int columns : {1, 17, scan_columns}) {
      SCOPED_TRACE(::testing::Message() << "rule " << static_cast<int>(rule) << ", " << columns);
      const ScanCase scan(rule, columns);
      const std::vector<float> whole = scan.run(kernels, tokens);
      EXPECT_THAT(whole, ::testing::Pointwise(::testing::FloatNear(5e-6F), scan.expected()));
      EXPECT_EQ(scan.run(kernels, 1), whole);
      EXPECT_EQ(scan.run(kernels, 4), whole);
    }
  }
}

ON_EVERY_INSTRUCTION_SET(ScanKernelTest);

}  // namespace
}  // namespace burro::cpu
