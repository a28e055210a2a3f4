#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/ops.hpp"
#include "tensor/weight.hpp"

namespace burro {

// A shape's first dimension may be ragged: its length is known only when a batch arrives.
constexpr int64_t token_axis = -1;   // a row for every token of the batch
constexpr int64_t wanted_axis = -2;  // a row for every token whose output is wanted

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
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;  // in the order they run
  std::vector<CacheShape> caches;
  ValueId output = no_value;

  const Weight& constant(ValueId id) const { return values[id].constant.value(); }
  int64_t width(ValueId id) const { return values[id].width(); }

  ValueId add_value(Value value);
};

}  // namespace burro
