#include <gmock/gmock.h>

#include <algorithm>

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cpu/weights/repack.hpp"
#include "graph/builder.hpp"
#include "graph/passes/quantize.hpp"
#include "graph/passes/sparsity.hpp"
#include "graph/reference.hpp"
#include "kernels/kernel_test.hpp"
#include "models/description.hpp"
#include "support/rows.hpp"
#include "support/tiny_model.hpp"
#include "tensor/views.hpp"

namespace burro::cpu {
namespace {

using testing::FloatRows;
using testing::random_tokens;
using testing::random_weight;
using testing::same_bits;
using testing::worst_error;

constexpr int64_t vocabulary_size = testing::TinyShape().vocabulary;

class SparseTest : public KernelTest {
 protected:
  FloatRows run(const Graph& graph, int threads, int64_t chunk, bool precise = false) const {
    ThreadTeam team(threads);
    const auto backend = make_cpu_backend(team, GetParam());
    const auto plan = backend->compile(graph, {.precise = precise, .page_count = 1});
    return testing::run_sequence(*plan, tokens, chunk);
  }

  bool lies_by_column(const Graph& graph) const {
    ThreadTeam team(1);
    const auto backend = make_cpu_backend(team, GetParam());
    const auto plan = backend->compile(graph, {.page_count = 1});
    const Profile profile = plan->profile([&] { testing::run_sequence(*plan, tokens); });
    return std::ranges::any_of(profile, [](const auto& entry) {
      return entry.name.find("by column") != std::string::npos;
    });
  }

  void expect_right_and_the_same_bits(const Graph& graph, double limit) const {
    const FloatRows rows = run(graph, 1, std::ssize(tokens));
    EXPECT_LT(worst_error(rows, evaluate_reference(graph, tokens)), limit);
    for (const auto& [threads, chunk] : {std::pair{1, 1}, {3, 1}, {2, 3}, {3, 9}}) {
      EXPECT_TRUE(same_bits(run(graph, threads, chunk), rows)) << threads << " " << chunk;
    }
  }

  std::vector<Token> tokens = random_tokens("text", 20, vocabulary_size);
};

// A row of a table, of which `bias` lets more or less pass a ReLU, times a matrix.
Graph relu_graph(ElementType type, int64_t rows, int64_t columns, float bias) {
  GraphBuilder builder;
  const Weight biases = Weight::from_floats("bias", {columns}, std::vector<float>(columns, bias));
  const ValueId inputs = builder.gather(
      builder.constant(random_weight("table", {vocabulary_size, columns})), builder.tokens());
  const ValueId active =
      builder.activate(builder.add(inputs, builder.constant(biases)), Activation::relu);
  const Weight matrix = converted(random_weight("matrix", {rows, columns}), type);
  return builder.finish(builder.matmul(active, builder.constant(matrix)));
}

TEST_P(SparseTest, SkipsZerosAfterAReluInEveryTypeThatCan) {
  for (const TypeTraits& type : all_element_types()) {
    if (can_encode(type.type) && can_skip_columns(type.type)) {
      SCOPED_TRACE(type.name);
      const int64_t columns = 512 + type.block_elements;
      const Graph graph = relu_graph(type.type, 590, columns, 0);
      EXPECT_TRUE(lies_by_column(graph));
      expect_right_and_the_same_bits(graph, is_float(type.type) ? 1e-5 : 2e-2);
    }
  }
}

TEST_P(SparseTest, TakesAnyShareOfZerosAndAnyHeight) {
  for (const ElementType type : {ElementType::f16, ElementType::q8_0, ElementType::q5_k}) {
    expect_right_and_the_same_bits(relu_graph(type, 3, 256, 5), 1e-1);
    expect_right_and_the_same_bits(relu_graph(type, most_bands * band_rows + 1, 256, 0), 2e-2);
    const FloatRows nothing = run(relu_graph(type, 70, 256, -5), 2, 1);
    EXPECT_THAT(nothing, ::testing::Each(::testing::Each(0)));
  }
}

TEST_P(SparseTest, NeverReadsAWeightWhoseInputIsZero) {
  constexpr int64_t columns = 64;
  const ColumnLayout layout = column_layout(ElementType::f32, band_rows, columns);
  std::vector<float> weights(layout.bytes() / sizeof(float), NAN);
  std::vector<float> input(columns);
  for (const int column : {3, 4, 60}) {
    std::fill_n(&weights[layout.column_at(column) / sizeof(float)], band_rows, column);
    input[column] = 2;
  }
  std::vector<float> sums(band_rows);
  kernels.columns(ElementType::f32)
      .multiply(
          {nullptr, reinterpret_cast<const std::byte*>(weights.data()), layout, columns, 0, 1},
          reinterpret_cast<const std::byte*>(input.data()), sums.data(), nullptr);
  EXPECT_THAT(sums, ::testing::Each(2 * (3 + 4 + 60)));
}

TEST_P(SparseTest, DropsWeakExpertsAsTheReferenceDoes) {
  Graph graph = describe_model(testing::tiny_llama({.experts = 8, .chosen_experts = 4})).graph;
  const FloatRows all = run(graph, 1, 20, true);
  ASSERT_TRUE(drop_weak_experts(graph, 0.6F));
  const auto expected = evaluate_reference(graph, tokens);
  EXPECT_GT(worst_error(all, expected), 1e-3);
  EXPECT_LT(worst_error(run(graph, 2, 20, true), expected), 2e-5);
  EXPECT_TRUE(same_bits(run(graph, 3, 1), run(graph, 1, 20)));
}

ON_EVERY_INSTRUCTION_SET(SparseTest);

}  // namespace
}  // namespace burro::cpu
