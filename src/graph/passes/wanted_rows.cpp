#include "graph/passes/wanted_rows.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace burro {
namespace {

bool needs_every_token(const Node& node, const std::vector<bool>& read_by_others) {
  return keeps_state(node.op) ||
         std::ranges::any_of(node.outputs, [&](ValueId output) { return read_by_others[output]; });
}

bool is_pool(const Node& node) {
  return std::holds_alternative<ops::Pool>(node.op);
}

// The values of which a token's row matters to other tokens.
std::vector<bool> values_read_by_others(const Graph& graph) {
  std::vector<bool> read_by_others(graph.values.size());
  for (size_t left = graph.nodes.size(); left > 0; --left) {
    const Node& node = graph.nodes[left - 1];
    if (is_pool(node) || needs_every_token(node, read_by_others)) {
      for (const ValueId input : inputs_of(node.op)) {
        read_by_others[input] = true;
      }
    }
  }
  return read_by_others;
}

class Narrower {
 public:
  explicit Narrower(Graph& graph) : graph_(graph) {}

  // The wanted rows of `id`, selected once however many ask.
  ValueId wanted(ValueId id) {
    if (graph_.values[id].shape.front() != token_axis) {
      return id;
    }
    const auto [entry, is_new] = selections_.try_emplace(id);
    if (is_new) {
      Value selected = graph_.values[id];
      selected.shape.front() = wanted_axis;
      entry->second = graph_.add_value(std::move(selected));
      graph_.nodes.push_back({ops::SelectWanted{id}, {entry->second}});
    }
    return entry->second;
  }

  void narrow(Node& node) {
    for (ValueId* operand : operands_of(node.op)) {
      *operand = is_pool(node) ? *operand : wanted(*operand);
    }
    for (const ValueId output : node.outputs) {
      graph_.values[output].shape.front() = wanted_axis;
    }
  }

 private:
  Graph& graph_;
  std::map<ValueId, ValueId> selections_;
};

}  // namespace

void narrow_to_wanted_rows(Graph& graph) {
  const std::vector<bool> read_by_others = values_read_by_others(graph);
  Narrower narrower(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!needs_every_token(node, read_by_others)) {
      narrower.narrow(node);
    }
    graph.nodes.push_back(std::move(node));
  }
  graph.output = narrower.wanted(graph.output);
}

}  // namespace burro
