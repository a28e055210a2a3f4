#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <random>

#include "backends/cpu/cpu_backend.hpp"
#include "graph/builder.hpp"
#include "graph/passes/quantize.hpp"
#include "graph/reference.hpp"
#include "models/description.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/mixer_graphs.hpp"
#include "support/rows.hpp"
#include "support/tiny_model.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

using testing::allocations;
using testing::fails_with;
using testing::FloatRows;
using testing::random_tokens;
using testing::random_weight;
using testing::run_sequence;
using testing::same_bits;
using testing::SequenceState;
using testing::TinyShape;
using testing::worst_error;

constexpr int64_t vocabulary = TinyShape().vocabulary;
constexpr int64_t pages = 32;
const PlanOptions fast{.page_count = pages, .slot_count = 3};
const PlanOptions precise{.precise = true, .page_count = pages, .slot_count = 3};
const PlanOptions byte_cache{.cache_type = CacheType::q8, .page_count = pages, .slot_count = 3};
const PlanOptions nibble_cache{.cache_type = CacheType::q4, .page_count = pages, .slot_count = 3};

Graph llama_graph(const TinyShape& shape, ElementType type = ElementType::f32) {
  Graph graph = describe_model(testing::tiny_llama(shape)).graph;
  quantize_weights(graph, type);
  return graph;
}

struct Compiled {
  Compiled(std::string_view instruction_set, const Graph& graph, int threads,
           const PlanOptions& options = fast)
      : team(threads),
        backend(make_cpu_backend(team, instruction_set)),
        plan(backend->compile(graph, options)) {}

  ThreadTeam team;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Plan> plan;
};

class PlanTest : public ::testing::TestWithParam<std::string_view> {
 protected:
  double error_of(const Graph& graph, int64_t token_count, const PlanOptions& options) const {
    const std::vector<Token> tokens = random_tokens("text", token_count, vocabulary);
    const Compiled compiled(GetParam(), graph, 2, options);
    return worst_error(run_sequence(*compiled.plan, tokens, 100),
                       evaluate_reference(graph, tokens));
  }
};

TEST_P(PlanTest, AgreesWithTheReferenceOnOddShapes) {
  const std::vector<TinyShape> shapes{
      {},
      {.width = 30, .inner_width = 17, .heads = 5, .key_value_heads = 5},
      {.width = 168, .inner_width = 50, .layers = 1, .heads = 7, .key_value_heads = 1},
      {.width = 64, .inner_width = 8, .heads = 32, .key_value_heads = 1},
  };
  for (const TinyShape& shape : shapes) {
    EXPECT_LT(error_of(llama_graph(shape), 300, precise), 2e-5) << shape.width;
    EXPECT_LT(error_of(llama_graph(shape), 300, fast), 1e-2) << shape.width;
    EXPECT_LT(error_of(llama_graph(shape), 300, byte_cache), 5e-2) << shape.width;
  }
}

// Its steps are sixteen times as wide. Heads of 16 and of 24 are turned whole and in three parts.
TEST_P(PlanTest, AFourBitCacheErrsInProportionToItsSteps) {
  for (const int64_t width : {64, 96}) {
    const Graph graph = llama_graph({.width = width, .layers = 1});
    const std::vector<Token> tokens = random_tokens("text", 300, vocabulary);
    const auto expected = evaluate_reference(graph, tokens);
    const auto total_error = [&](const PlanOptions& options) {
      const FloatRows rows = run_sequence(*Compiled(GetParam(), graph, 2, options).plan, tokens);
      double total = 0;
      for (size_t row = 0; row < rows.size(); ++row) {
        total += worst_error(std::span(&rows[row], 1), std::span(&expected[row], 1));
      }
      return total;
    };
    EXPECT_LT(total_error(nibble_cache), 20 * total_error(byte_cache)) << width;
  }
}

TEST_P(PlanTest, AgreesWithTheReferenceOnEveryWeightType) {
  for (const TypeTraits& type : all_element_types()) {
    if (can_encode(type.type)) {
      const Graph graph = llama_graph({.width = 256, .inner_width = 256, .layers = 1}, type.type);
      EXPECT_LT(error_of(graph, 9, precise), 2e-5) << type.name;
      EXPECT_LT(error_of(graph, 9, fast), 5e-2) << type.name;
    }
  }
}

TEST_P(PlanTest, AgreesWithTheReferenceOnExperts) {
  // From one token for each expert to more than a product takes.
  for (const auto& [experts, chosen] : {std::pair{2, 2}, {5, 1}, {40, 3}}) {
    const Graph graph =
        llama_graph({.width = 72, .inner_width = 20, .experts = experts, .chosen_experts = chosen});
    const std::vector<Token> tokens = random_tokens("text", 300, vocabulary);
    const Compiled compiled(GetParam(), graph, 3, precise);
    EXPECT_LT(worst_error(run_sequence(*compiled.plan, tokens), evaluate_reference(graph, tokens)),
              2e-5);
  }
}

TEST_P(PlanTest, AgreesWithTheReferenceOnEveryKindOfMixer) {
  for (const auto& [name, graph] : testing::mixer_graphs(vocabulary)) {
    EXPECT_LT(error_of(graph, 300, precise), 2e-5) << name;
    EXPECT_LT(error_of(graph, 300, byte_cache), 5e-2) << name;
  }
}

// Every expert is chosen, so that rounding cannot flip a choice.
TEST_P(PlanTest, RunsAGateAndAnUpMatrixOfDifferentTypes) {
  for (const int64_t experts : {0, 4}) {
    Checkpoint checkpoint =
        testing::tiny_llama({.layers = 1, .experts = experts, .chosen_experts = experts});
    Weight& gate =
        checkpoint.tensors.at(experts > 0 ? "blk.0.ffn_gate_exps.weight" : "blk.0.ffn_gate.weight");
    gate = converted(gate, ElementType::q8_0);
    const Graph graph = describe_model(checkpoint).graph;
    EXPECT_LT(error_of(graph, 20, precise), 2e-5);
    EXPECT_LT(error_of(graph, 20, fast), 5e-2);
  }
}

// Every value has two readers or a place where nothing can be fused.
TEST_P(PlanTest, RunsOpsThatAreNotFused) {
  GraphBuilder builder;
  const auto constant = [&](const std::string& name, const Shape& shape) {
    return builder.constant(random_weight(name, shape));
  };
  const ValueId rows = builder.gather(constant("table", {vocabulary, 36}), builder.tokens());
  const ValueId table = builder.rotation_table({builder.positions(), constant("turns", {4}), 1.5F});
  ValueId value = builder.norm(
      {rows, constant("weight", {12}), constant("bias", {12}), NormKind::layer, 1e-3F, 12});
  value = builder.rope({value, table, 12, Pairing::halves});
  value = builder.multiply(builder.activate(value, Activation::gelu_tanh), rows);
  value = builder.add(builder.multiply(value, constant("scale", {36})), rows);
  value = builder.matmul(value, constant("matrix", {20, 36}));
  value = builder.add(builder.activate(value, Activation::silu), value);
  EXPECT_LT(error_of(builder.finish(value), 100, fast), 2e-5);
}

// Three sequences of different lengths and paces in each run, on state that is full of NaN.
std::vector<FloatRows> run_together(Plan& plan, const std::vector<std::vector<Token>>& texts) {
  for (const StateKind kind : {StateKind::page, StateKind::window_page, StateKind::slot}) {
    for (StateId id = 0; id < plan.capacity(kind); ++id) {
      std::ranges::fill(plan.memory(kind, id), std::byte{0xFF});
    }
  }
  const std::array<int64_t, 3> paces{150, 1, 37};
  std::vector<SequenceState> states;
  for (size_t text = 0; text < texts.size(); ++text) {
    states.emplace_back(plan, texts[text], text, texts.size());
  }
  std::vector<FloatRows> rows(texts.size());
  while (!std::ranges::all_of(states, &SequenceState::is_done)) {
    std::vector<SequenceStep> batch;
    for (size_t text = 0; text < texts.size(); ++text) {
      batch.push_back(states[text].next(paces[text]));
    }
    plan.run(batch, [&](int sequence, int64_t /*index*/, std::span<const float> row) {
      rows[sequence].emplace_back(row.begin(), row.end());
    });
  }
  return rows;
}

void expect_the_same_bits(std::string_view instruction_set, const Graph& graph,
                          const PlanOptions& options) {
  const std::vector<std::vector<Token>> texts{random_tokens("long", 530, vocabulary),
                                              random_tokens("short", 9, vocabulary),
                                              random_tokens("middle", 259, vocabulary)};
  const Compiled alone(instruction_set, graph, 1, options);
  const FloatRows expected = run_sequence(*alone.plan, texts[0]);
  for (const auto& [threads, chunk] : {std::pair{1, 7}, {2, 1}, {2, 512}, {3, 7}, {3, 512}}) {
    const Compiled compiled(instruction_set, graph, threads, options);
    EXPECT_TRUE(same_bits(run_sequence(*compiled.plan, texts[0], chunk), expected))
        << threads << " threads, chunks of " << chunk;
  }
  const Compiled shared(instruction_set, graph, 3, options);
  const std::vector<FloatRows> together = run_together(*shared.plan, texts);
  for (size_t text = 0; text < texts.size(); ++text) {
    EXPECT_TRUE(same_bits(together[text], run_sequence(*alone.plan, texts[text]))) << text;
  }
}

TEST_P(PlanTest, GivesTheSameBitsForAnyThreadsChunksNeighboursAndPages) {
  const TinyShape mixed_types{.width = 256, .inner_width = 96};
  const TinyShape ungrouped{.width = 72, .heads = 3, .key_value_heads = 3};
  expect_the_same_bits(GetParam(), llama_graph(mixed_types, ElementType::q4_k), fast);
  expect_the_same_bits(GetParam(), llama_graph({}, ElementType::q8_0), fast);
  expect_the_same_bits(GetParam(), llama_graph(ungrouped, ElementType::bf16), fast);
  expect_the_same_bits(GetParam(), llama_graph({}, ElementType::q4_0), precise);
  expect_the_same_bits(GetParam(), llama_graph(ungrouped), byte_cache);
  expect_the_same_bits(GetParam(), llama_graph(ungrouped), nibble_cache);
  expect_the_same_bits(GetParam(), llama_graph({.experts = 6}, ElementType::q4_0), fast);
}

TEST_P(PlanTest, GivesTheSameBitsInEveryKindOfMixer) {
  for (const auto& [name, graph] : testing::mixer_graphs(vocabulary)) {
    SCOPED_TRACE(name);
    expect_the_same_bits(GetParam(), graph, fast);
  }
}

TEST_P(PlanTest, ADecodeStepSharedBySpansGivesTheBitsOfOneThread) {
  constexpr int64_t length = 8500;  // more than one wave of spans
  const PlanOptions long_context{.page_count = length / page_tokens + 1};
  const Graph graph =
      llama_graph({.width = 16, .inner_width = 8, .layers = 1, .heads = 2, .key_value_heads = 1});
  const std::vector<Token> tokens = random_tokens("text", length, vocabulary);
  std::vector<PageId> table(long_context.page_count);
  std::iota(table.begin(), table.end(), 0);
  FloatRows rows;
  for (const int threads : {1, 3}) {
    const Compiled compiled(GetParam(), graph, threads, long_context);
    for (int64_t start = 0; start < length; start += 500) {
      const SequenceStep step{std::span(tokens).subspan(start, 500), start, table,
                              start + 500 == length ? 1 : 0};
      compiled.plan->run({&step, 1},
                         [&](int /*sequence*/, int64_t /*index*/, std::span<const float> row) {
                           rows.emplace_back(row.begin(), row.end());
                         });
    }
  }
  EXPECT_TRUE(same_bits({rows.at(0)}, {rows.at(1)}));
}

TEST_P(PlanTest, DeliversOnlyTheWantedRowsWithTheSameBits) {
  const Compiled compiled(GetParam(), llama_graph({}, ElementType::q8_0), 2);
  const std::vector<Token> tokens = random_tokens("text", 60, vocabulary);
  const FloatRows all = run_sequence(*compiled.plan, tokens);
  const std::array<PageId, 3> own_pages{0, 1, 2};
  const std::array<SequenceStep, 3> batch{{{tokens, 0, {&own_pages[0], 1}, 2},
                                           {tokens, 0, {&own_pages[1], 1}, 0},
                                           {tokens, 0, {&own_pages[2], 1}, 1}}};
  std::vector<std::pair<int, int64_t>> delivered;
  compiled.plan->run(batch, [&](int sequence, int64_t index, std::span<const float> row) {
    delivered.emplace_back(sequence, index);
    EXPECT_TRUE(same_bits({{row.begin(), row.end()}}, {all[index]}));
  });
  EXPECT_EQ(delivered, (decltype(delivered){{0, 58}, {0, 59}, {2, 59}}));
}

TEST_P(PlanTest, ARunAllocatesNothing) {
  std::map<std::string, Graph> graphs = testing::mixer_graphs(vocabulary);
  graphs["llama"] = llama_graph({.experts = 4}, ElementType::q4_0);
  const std::vector<Token> tokens = random_tokens("text", 70, vocabulary);
  for (const auto& [name, graph] : graphs) {
    const Compiled compiled(GetParam(), graph, 2);
    SequenceState state(*compiled.plan, tokens);
    const SequenceStep prefill = state.next(69);
    const SequenceStep decode = state.next(1);
    int rows = 0;
    const auto count = [&](int /*sequence*/, int64_t /*index*/, std::span<const float> /*row*/) {
      ++rows;
    };
    const int64_t before = allocations;
    compiled.plan->run({&prefill, 1}, count);
    compiled.plan->run({&decode, 1}, count);
    EXPECT_EQ(allocations, before) << name;
    EXPECT_GT(before, 0);
    EXPECT_EQ(rows, 70);
  }
}

INSTANTIATE_TEST_SUITE_P(, PlanTest, ::testing::ValuesIn(cpu::supported_instruction_sets()),
                         [](const auto& tested) { return std::string(tested.param); });

TEST(Plan, RefusesABatchThatDoesNotFit) {
  const Compiled compiled(cpu::chosen_instruction_set(), llama_graph({}), 2);
  const auto running = [&](const std::vector<Token>& tokens, const std::vector<PageId>& table) {
    return [=, &compiled] {
      const SequenceStep step{tokens, 0, table, 0};
      compiled.plan->run(
          {&step, 1}, [](int /*sequence*/, int64_t /*index*/, std::span<const float> /*row*/) {});
    };
  };
  EXPECT_THAT(running({1, vocabulary}, {0}), fails_with("token_embd.weight", "no row 260"));
  EXPECT_THAT(running({1}, {pages}), fails_with("page 32"));
  EXPECT_THAT(running(std::vector<Token>(65), {0}), fails_with("do not cover"));
  EXPECT_THAT(running(std::vector<Token>(513), std::vector<PageId>(9)), fails_with("512 tokens"));
}

TEST(Plan, KeepsOnlyTheWindowOfAWindowLayer) {
  ThreadTeam team(1);
  const Graph graph = testing::mixer_graphs(vocabulary).at("window");
  const StateSizes sizes = make_cpu_backend(team)->measure(graph, {}).state;
  EXPECT_EQ(sizes.bytes(StateKind::page), 0);
  EXPECT_GT(sizes.sequence_bytes(1, 1), 0);
  EXPECT_EQ(sizes.sequence_bytes(1 << 20, 1), sizes.sequence_bytes(1 << 10, 1));
}

}  // namespace
}  // namespace burro
