#include "graph/graph.hpp"

#include <utility>

namespace burro {

int64_t Value::width() const {
  int64_t elements = 1;
  for (const int64_t length : shape) {
    elements *= length < 0 ? 1 : length;
  }
  return elements;
}

ValueId Graph::add_value(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

}  // namespace burro
