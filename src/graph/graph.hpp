#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/ops.hpp"
#include "tensor/weight.hpp"

namespace burro {

struct Value {
  ElementType type;
  Shape shape;
  std::optional<Weight> constant;

  // The elements in one row: the product of all dimensions but a ragged one.
  int64_t width() const;
};

struct Node {
  Op op;
  std::vector<ValueId> outputs;
};

// What one attention layer keeps for each position. Its layout is the back end's business.
struct CacheShape {
  int64_t heads;
  int64_t key_size;
  int64_t value_size;
  int64_t window = 0;  // unless 0, only this many positions are read, and so kept
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;  // in the order they run
  std::vector<CacheShape> caches;
  ValueId output = no_value;  // a stage that ends with a handover has none
  bool is_arranged = false;   // see passes/placement.hpp

  const Weight& constant(ValueId id) const { return values[id].constant.value(); }
  int64_t width(ValueId id) const { return values[id].width(); }

  // Of any cache, or 0.
  int64_t longest_window() const;

  bool is_for_training() const;

  // The ragged axis that a node works along.
  int64_t axis_of(const Node& node) const;
  ValueId add_value(Value value);
};

}  // namespace burro
