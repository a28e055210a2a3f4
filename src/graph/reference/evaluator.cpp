#include "graph/reference/evaluator.hpp"

#include <stdexcept>

#include "graph/reference.hpp"

namespace burro {
namespace reference {

Evaluator::Evaluator(const Graph& graph, std::span<const Token> tokens)
    : graph_(graph), tokens_(tokens), rows_(graph.values.size()) {
  for (size_t id = 0; id < rows_.size(); ++id) {
    if (const std::optional<Weight>& constant = graph.values[id].constant) {
      const std::vector<float> floats = constant->to_floats();
      rows_[id].emplace_back(floats.begin(), floats.end());
    }
  }
}

Rows Evaluator::run() {
  for (const Node& node : graph_.nodes) {
    scan_state_.clear();
    for (position_ = 0; position_ < std::ssize(tokens_); ++position_) {
      const Rows results = std::visit([&](const auto& op) { return this->evaluate(op); }, node.op);
      for (size_t index = 0; index < results.size(); ++index) {
        rows_[node.outputs[index]].push_back(results[index]);
      }
    }
  }
  return rows_[graph_.output];
}

Rows Evaluator::evaluate(const ops::Tensorwise& /*op*/) {
  throw std::logic_error("the generic tier has no rows for tokens");
}

Rows Evaluator::evaluate(const ops::Handover& /*op*/) {
  throw std::logic_error("the reference takes whole graphs");
}

Rows Evaluator::evaluate(const ops::Training& /*op*/) {
  throw std::logic_error("the reference for a gradient is the change in the forward pass");
}

const Row& Evaluator::row(ValueId id) const {
  return id == no_value ? absent_ : rows_[id][graph_.values[id].constant ? 0 : position_];
}

}  // namespace reference

std::vector<std::vector<double>> evaluate_reference(const Graph& graph,
                                                    std::span<const Token> tokens) {
  return reference::Evaluator(graph, tokens).run();
}

}  // namespace burro
