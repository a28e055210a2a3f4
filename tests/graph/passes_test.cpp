#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "graph/builder.hpp"
#include "graph/passes/arena.hpp"
#include "graph/passes/fuse.hpp"
#include "graph/passes/quantize.hpp"
#include "graph/passes/wanted_rows.hpp"
#include "graph/reference.hpp"
#include "models/description.hpp"
#include "support/errors.hpp"
#include "support/rows.hpp"
#include "support/tiny_model.hpp"

namespace burro {
namespace {

using ::testing::ElementsAre;
using testing::random_weight;

Graph llama_graph(const testing::TinyShape& shape = {}) {
  return describe_model(testing::tiny_llama(shape)).graph;
}

template <class Kind>
std::vector<Kind> ops_of(const Graph& graph) {
  std::vector<Kind> found;
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Kind>(&node.op)) {
      found.push_back(*op);
    }
  }
  return found;
}

double error_between(const Graph& changed, const Graph& original) {
  const std::vector<Token> tokens{3, 1, 4, 1, 5};
  return testing::worst_error(evaluate_reference(changed, tokens),
                              evaluate_reference(original, tokens));
}

TEST(Fuse, LeavesFourProductsALayerAndTheSameResult) {
  Graph graph = llama_graph();
  fuse(graph);
  std::vector<size_t> projections;
  for (const ops::Linear& linear : ops_of<ops::Linear>(graph)) {
    projections.push_back(linear.projections.size());
  }
  EXPECT_THAT(projections, ElementsAre(3, 1, 1, 1, 3, 1, 1, 1, 1));
  EXPECT_EQ(ops_of<ops::Norm>(graph).size() + ops_of<ops::Add>(graph).size() +
                ops_of<ops::Activate>(graph).size() + ops_of<ops::Multiply>(graph).size(),
            0);
  EXPECT_LT(error_between(graph, llama_graph()), 1e-12);
}

// Any mix of ops, with values that are read several times and epilogues in every order.
Graph random_graph(int seed) {
  constexpr int64_t width = 8;
  GraphBuilder builder;
  int made = 0;
  const auto constant = [&](const Shape& shape) {
    return builder.constant(random_weight(std::to_string(++made), shape));
  };
  std::vector<ValueId> values{builder.gather(constant({width, width}), builder.tokens())};
  const std::vector<Token> draws = testing::random_tokens(std::to_string(seed), 36, 1 << 20);
  for (size_t draw = 0; draw < draws.size(); draw += 3) {
    const auto recent = [&](int among) {
      return values[values.size() - 1 -
                    draws[draw + among - 1] % std::min<size_t>(among, values.size())];
    };
    const ValueId near = recent(2);
    const ValueId far = recent(3);
    const std::array<std::function<ValueId()>, 8> makers{
        [&] {
          return builder.matmul(near, constant({width, width}));
        },
        [&] {
          return builder.matmul(far, constant({width, width}));
        },
        [&] {
          return builder.matmul(values[0], constant({width, width}));
        },
        [&] { return builder.add(near, constant({width})); },
        [&] { return builder.add(near, far); },
        [&] { return builder.multiply(near, far); },
        [&] { return builder.activate(near, Activation::silu); },
        [&] {
          return builder.norm({near, constant({width}), no_value, NormKind::rms, 1e-5F, width});
        }};
    values.push_back(makers[draws[draw] % makers.size()]());
  }
  return builder.finish(values.back());
}

TEST(Fuse, KeepsTheResultOfAnyGraph) {
  for (int seed = 0; seed < 1000; ++seed) {
    Graph graph = random_graph(seed);
    fuse(graph);
    ASSERT_LT(error_between(graph, random_graph(seed)), 1e-9) << "seed " << seed;
  }
}

TEST(WantedRows, OnlyTheLastLayersKeysAndValuesNeedEveryToken) {
  Graph graph = llama_graph();
  narrow_to_wanted_rows(graph);
  std::vector<std::string> narrowed;
  for (const Node& node : graph.nodes) {
    const auto* product = std::get_if<ops::MatMul>(&node.op);
    if (product != nullptr && graph.values[node.outputs[0]].shape[0] == wanted_axis) {
      narrowed.push_back(graph.constant(product->weight).name());
    }
  }
  EXPECT_THAT(narrowed, ElementsAre("blk.1.attn_q.weight", "blk.1.attn_output.weight",
                                    "blk.1.ffn_gate.weight", "blk.1.ffn_up.weight",
                                    "blk.1.ffn_down.weight", "output.weight"));
  EXPECT_LT(error_between(graph, llama_graph()), 1e-12);
}

// Plays the graph on an array of owners: each input must still own all its bytes when it is read.
void expect_no_value_overwritten(const Graph& graph) {
  const auto bytes_of = [](ValueId id) -> int64_t { return 1 + id % 5; };
  const ArenaLayout layout = plan_arena(graph, bytes_of, graph.nodes.size());
  std::vector<ValueId> owners(layout.bytes, no_value);
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      std::fill_n(owners.begin() + layout.offsets[output], bytes_of(output), output);
    }
    for (const ValueId input : inputs_of(node.op)) {
      if (!graph.values[input].constant) {
        ASSERT_EQ(std::ranges::count(owners, input), bytes_of(input));
      }
    }
  }
}

TEST(Arena, NeverOverlapsLiveValues) {
  for (int seed = 0; seed < 200; ++seed) {
    expect_no_value_overwritten(random_graph(seed));
  }
}

TEST(Arena, DoesNotGrowWithDepth) {
  const auto bytes_for = [](int64_t layers) {
    const Graph graph = llama_graph({.layers = layers});
    return plan_arena(
               graph, [&](ValueId id) { return graph.width(id); }, graph.nodes.size())
        .bytes;
  };
  EXPECT_LE(bytes_for(24), bytes_for(4) * 5 / 4);
}

std::map<std::string, ElementType> weight_types(const Graph& graph) {
  std::map<std::string, ElementType> types;
  for (const Value& value : graph.values) {
    if (value.constant) {
      types[value.constant->name()] = value.constant->type();
    }
  }
  return types;
}

TEST(Quantize, ChoosesATypeThatFitsEachWeight) {
  Graph graph = llama_graph({.width = 256, .inner_width = 96, .layers = 1});
  quantize_weights(graph, ElementType::q4_k);
  auto types = weight_types(graph);
  EXPECT_EQ(types["blk.0.attn_q.weight"], ElementType::q4_k);
  EXPECT_EQ(types["blk.0.ffn_down.weight"], ElementType::q5_0);
  EXPECT_EQ(types["output.weight"], ElementType::q6_k);
  EXPECT_EQ(types["token_embd.weight"], ElementType::f32);
  EXPECT_THAT([&] { quantize_weights(graph, ElementType::q8_0); },
              testing::fails_with("quantized already"));
}

TEST(Builder, RefusesShapesThatDoNotFit) {
  GraphBuilder builder;
  const ValueId rows =
      builder.gather(builder.constant(random_weight("table", {4, 8})), builder.tokens());
  const ValueId matrix = builder.constant(random_weight("matrix", {8, 6}));
  EXPECT_THAT([&] { builder.matmul(rows, matrix); }, testing::fails_with("[8, 6]", "matmul"));
}

}  // namespace
}  // namespace burro
