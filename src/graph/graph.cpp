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

bool Graph::has_fixed_state() const {
  const auto has_window = [](const CacheShape& cache) { return cache.window > 0; };
  const auto is_recurrent = [](const Node& node) {
    return keeps_state(node.op) && !node.outputs.empty();
  };
  return std::ranges::any_of(caches, has_window) || std::ranges::any_of(nodes, is_recurrent);
}

int64_t Graph::axis_of(const Node& node) const {
  const ValueId id = node.outputs.empty() ? inputs_of(node.op).front() : node.outputs.front();
  return values[id].shape.front();
}

ValueId Graph::add_value(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

}  // namespace burro
