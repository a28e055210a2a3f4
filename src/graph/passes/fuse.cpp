#include "graph/passes/fuse.hpp"

#include <map>
#include <utility>

namespace burro {
namespace {

// The parts of a projection, in the order they are applied.
enum class Stage { product, bias, activation, gate, residual };

Stage last_stage(const ops::Projection& projection) {
  if (projection.residual != no_value) {
    return Stage::residual;
  }
  if (projection.up_weight != no_value) {
    return Stage::gate;
  }
  if (projection.activation != Activation::identity) {
    return Stage::activation;
  }
  return projection.bias != no_value ? Stage::bias : Stage::product;
}

// Tracks who makes and who reads each value while nodes are folded into one another.
class Rewriter {
 public:
  explicit Rewriter(Graph& graph)
      : graph_(graph),
        readers_(graph.values.size()),
        producers_(graph.values.size()),
        removed_(graph.nodes.size()) {
    ++readers_[graph.output];
    for (Node& node : graph.nodes) {
      for (const ValueId input : inputs_of(node.op)) {
        ++readers_[input];
      }
      for (const ValueId output : node.outputs) {
        producers_[output] = &node;
      }
    }
  }

  const Graph& graph() const { return graph_; }

  // The op behind `id`, if it is a `Kind` and makes nothing but `id`, for one reader.
  template <class Kind>
  const Kind* private_producer(ValueId id) const {
    const Node* node = producers_[id];
    const bool is_private = node != nullptr && node->outputs.size() == 1 && readers_[id] == 1;
    return is_private ? std::get_if<Kind>(&node->op) : nullptr;
  }

  // Takes the producer of `id` out of the graph and returns its op.
  template <class Kind>
  Kind take_producer(ValueId id) {
    remove(*producers_[id]);
    return std::get<Kind>(producers_[id]->op);
  }

  void remove(const Node& node) { removed_[&node - graph_.nodes.data()] = true; }

  void finish() {
    std::vector<Node> nodes = std::exchange(graph_.nodes, {});
    for (size_t index = 0; index < nodes.size(); ++index) {
      if (!removed_[index]) {
        graph_.nodes.push_back(std::move(nodes[index]));
      }
    }
  }

 private:
  Graph& graph_;
  std::vector<int> readers_;
  std::vector<Node*> producers_;
  std::vector<bool> removed_;
};

// Whether `id` comes from a projection that can still take `stage`.
bool can_take(const Rewriter& rewriter, ValueId id, Stage stage) {
  const auto* linear = rewriter.private_producer<ops::Linear>(id);
  return linear != nullptr && last_stage(linear->projections.front()) < stage;
}

using Folded = std::optional<ops::Linear>;

template <class Part>
Folded extend(Rewriter& rewriter, ValueId id, Stage stage, Part ops::Projection::*part,
              Part value) {
  if (!can_take(rewriter, id, stage)) {
    return std::nullopt;
  }
  auto linear = rewriter.take_producer<ops::Linear>(id);
  linear.projections.front().*part = value;
  return linear;
}

Folded fold_gate(Rewriter& rewriter, ValueId gate_id, ValueId up_id) {
  if (!can_take(rewriter, gate_id, Stage::gate) || !can_take(rewriter, up_id, Stage::activation)) {
    return std::nullopt;
  }
  const auto& gate = *rewriter.private_producer<ops::Linear>(gate_id);
  const auto& up = *rewriter.private_producer<ops::Linear>(up_id);
  const Value& gate_weight = rewriter.graph().values[gate.projections.front().weight];
  const Value& up_weight = rewriter.graph().values[up.projections.front().weight];
  if (gate.input != up.input || gate_weight.type != up_weight.type ||
      gate_weight.shape != up_weight.shape) {
    return std::nullopt;
  }
  const ops::Projection up_part = rewriter.take_producer<ops::Linear>(up_id).projections.front();
  auto linear = rewriter.take_producer<ops::Linear>(gate_id);
  linear.projections.front().up_weight = up_part.weight;
  linear.projections.front().up_bias = up_part.bias;
  return linear;
}

Folded fold(Rewriter& /*rewriter*/, const ops::MatMul& product) {
  return ops::Linear{.input = product.input, .projections = {{.weight = product.weight}}};
}

Folded fold(Rewriter& rewriter, const ops::Add& add) {
  if (rewriter.graph().values[add.right].constant) {
    return extend(rewriter, add.left, Stage::bias, &ops::Projection::bias, add.right);
  }
  constexpr auto residual = &ops::Projection::residual;
  const Folded folded = extend(rewriter, add.right, Stage::residual, residual, add.left);
  return folded ? folded : extend(rewriter, add.left, Stage::residual, residual, add.right);
}

Folded fold(Rewriter& rewriter, const ops::Activate& activate) {
  return extend(rewriter, activate.input, Stage::activation, &ops::Projection::activation,
                activate.activation);
}

Folded fold(Rewriter& rewriter, const ops::Multiply& multiply) {
  const Folded folded = fold_gate(rewriter, multiply.left, multiply.right);
  return folded ? folded : fold_gate(rewriter, multiply.right, multiply.left);
}

template <class Other>
Folded fold(Rewriter& /*rewriter*/, const Other& /*op*/) {
  return std::nullopt;
}

// A folded product takes the place of the last node that it covers, where all its operands exist.
void fold_epilogues(Graph& graph) {
  Rewriter rewriter(graph);
  for (Node& node : graph.nodes) {
    if (Folded linear = std::visit([&](const auto& op) { return fold(rewriter, op); }, node.op)) {
      node.op = std::move(*linear);
    }
  }
  rewriter.finish();
}

// A product moves up to join the first of its input; a residual might not exist there yet.
void merge_siblings(Graph& graph) {
  Rewriter rewriter(graph);
  std::map<ValueId, Node*> first_by_input;
  for (Node& node : graph.nodes) {
    const auto* linear = std::get_if<ops::Linear>(&node.op);
    if (linear == nullptr || linear->projections.front().residual != no_value) {
      continue;
    }
    Node* first = first_by_input.try_emplace(linear->input, &node).first->second;
    if (first != &node) {
      std::get<ops::Linear>(first->op).projections.push_back(linear->projections.front());
      first->outputs.push_back(node.outputs.front());
      rewriter.remove(node);
    }
  }
  rewriter.finish();
}

void fold_norms(Graph& graph) {
  Rewriter rewriter(graph);
  for (Node& node : graph.nodes) {
    auto* linear = std::get_if<ops::Linear>(&node.op);
    if (linear != nullptr && rewriter.private_producer<ops::Norm>(linear->input) != nullptr) {
      linear->norm = rewriter.take_producer<ops::Norm>(linear->input);
      linear->input = std::exchange(linear->norm->input, no_value);
    }
  }
  rewriter.finish();
}

}  // namespace

void fuse(Graph& graph) {
  fold_epilogues(graph);
  merge_siblings(graph);
  fold_norms(graph);
}

}  // namespace burro
