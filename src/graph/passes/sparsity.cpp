#include "graph/passes/sparsity.hpp"

#include <set>

namespace burro {
namespace {

bool gives_zeros(Activation activation) {
  return activation == Activation::relu || activation == Activation::relu_squared;
}

bool gives_zeros(const Node& node, size_t output, const std::set<ValueId>& with_zeros) {
  if (const auto* linear = std::get_if<ops::Linear>(&node.op)) {
    const ops::Projection& projection = linear->projections[output];
    return gives_zeros(projection.activation) && projection.residual == no_value;
  }
  if (const auto* select = std::get_if<ops::SelectWanted>(&node.op)) {
    return with_zeros.contains(select->input);
  }
  const auto* activate = std::get_if<ops::Activate>(&node.op);
  return activate != nullptr && gives_zeros(activate->activation);
}

}  // namespace

void mark_sparse_products(Graph& graph) {
  std::set<ValueId> with_zeros;
  for (Node& node : graph.nodes) {
    if (auto* linear = std::get_if<ops::Linear>(&node.op)) {
      linear->is_sparse = with_zeros.contains(linear->input) && !linear->norm &&
                          linear->projections.size() == 1 &&
                          linear->projections.front().up_weight == no_value;
    }
    for (size_t output = 0; output < node.outputs.size(); ++output) {
      if (gives_zeros(node, output, with_zeros)) {
        with_zeros.insert(node.outputs[output]);
      }
    }
  }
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

}  // namespace burro
