#include "graph/graph.hpp"

#include <algorithm>
#include <utility>

namespace burro {

int64_t Value::width() const {
  int64_t elements = 1;
  for (const int64_t length : shape) {
    elements *= length < 0 ? 1 : length;
  }
  return elements;
}

int64_t Graph::longest_window() const {
  int64_t longest = 0;
  for (const CacheShape& cache : caches) {
    longest = std::max(longest, cache.window);
  }
  return longest;
}

bool Graph::is_for_training() const {
  return std::ranges::any_of(
      nodes, [](const Node& node) { return std::holds_alternative<ops::Training>(node.op); });
}

int64_t Graph::axis_of(const Node& node) const {
  if (const auto* handover = std::get_if<ops::Handover>(&node.op)) {
    return handover->is_head ? wanted_axis : token_axis;
  }
  const ValueId id = node.outputs.empty() ? inputs_of(node.op).front() : node.outputs.front();
  return values[id].shape.front();
}

ValueId Graph::add_value(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

}  // namespace burro
