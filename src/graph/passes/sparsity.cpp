#include "graph/passes/sparsity.hpp"

#include <set>

namespace burro {
namespace {

// Measured: with this ratio, both kinds of input cost about the same divergence for each byte
// saved.
constexpr double normed_share = 0.5;

// A column's codes cost more arithmetic than a panel's, so the narrower the type, the more zeros it
// takes to gain: about 30% for floats, 50% for 8 bits, and 70% for fewer, which no answer survives.
bool gains_from_threshold(ElementType type, bool is_normed) {
  return is_float(type) || (type == ElementType::q8_0 && !is_normed);
}

template <class Kind>
std::set<ValueId> results_of(const Graph& graph) {
  std::set<ValueId> results;
  for (const Node& node : graph.nodes) {
    if (std::holds_alternative<Kind>(node.op)) {
      results.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return results;
}

// All but the head and the routers, where a small error changes a choice.
template <class AnyGraph, class Visitor>
void for_each_inner_product(AnyGraph& graph, const Visitor& visit) {
  std::set<ValueId> spared;
  ValueId head = no_value;
  for (const Node& node : graph.nodes) {
    if (const auto* route = std::get_if<ops::Route>(&node.op)) {
      spared.insert(route->logits);
    }
    head = std::holds_alternative<ops::MatMul>(node.op) ? node.outputs.front() : head;
  }
  spared.insert(head);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool is_spared = !node->outputs.empty() && spared.contains(node->outputs.front());
    if (const auto* bias = std::get_if<ops::Add>(&node->op); bias != nullptr && is_spared) {
      spared.insert(bias->left);
    }
    if (auto* product = std::get_if<ops::MatMul>(&node->op); product != nullptr && !is_spared) {
      visit(*product);
    }
  }
}

bool gives_zeros(Activation activation) {
  return activation == Activation::relu || activation == Activation::relu_squared;
}

}  // namespace

SparseInputs choose_sparse_inputs(const Graph& graph, double share) {
  const std::set<ValueId> normed = results_of<ops::Norm>(graph);
  SparseInputs inputs;
  std::set<ValueId> dense_inputs;
  for_each_inner_product(graph, [&](const ops::MatMul& product) {
    const bool is_normed = normed.contains(product.input);
    if (gains_from_threshold(graph.values[product.weight].type, is_normed)) {
      inputs[product.input] = is_normed ? normed_share * share : share;
    } else {
      dense_inputs.insert(product.input);
    }
  });
  std::erase_if(inputs, [&](const auto& entry) { return dense_inputs.contains(entry.first); });
  return inputs;
}

void set_thresholds(Graph& graph, const std::map<ValueId, double>& thresholds) {
  for_each_inner_product(graph, [&](ops::MatMul& product) {
    const auto found = thresholds.find(product.input);
    if (found != thresholds.end()) {
      product.threshold = static_cast<float>(found->second);
    }
  });
}

bool drop_weak_experts(Graph& graph, float least_share) {
  bool has_choice = false;
  for (Node& node : graph.nodes) {
    if (auto* route = std::get_if<ops::Route>(&node.op); route != nullptr && route->count > 1) {
      route->least_share = least_share;
      has_choice = true;
    }
  }
  return has_choice;
}

void mark_sparse_products(Graph& graph) {
  std::set<ValueId> with_zeros;
  for (Node& node : graph.nodes) {
    if (auto* linear = std::get_if<ops::Linear>(&node.op)) {
      linear->is_sparse =
          linear->threshold > 0 || (!linear->norm && with_zeros.contains(linear->input));
      for (size_t index = 0; index < node.outputs.size(); ++index) {
        const ops::Projection& projection = linear->projections[index];
        if (gives_zeros(projection.activation) && projection.residual == no_value) {
          with_zeros.insert(node.outputs[index]);
        }
      }
    } else if (const auto* activate = std::get_if<ops::Activate>(&node.op);
               activate != nullptr && gives_zeros(activate->activation)) {
      with_zeros.insert(node.outputs.front());
    } else if (const auto* select = std::get_if<ops::SelectWanted>(&node.op);
               select != nullptr && with_zeros.contains(select->input)) {
      with_zeros.insert(node.outputs.front());
    }
  }
}

}  // namespace burro
