#pragma once

#include <vector>

#include "blocks/settings.hpp"
#include "blocks/tensors.hpp"
#include "graph/builder.hpp"

namespace burro {

// Where a block is being built: in the model as a whole, or in one of its layers.
struct Scope {
  Settings& settings;
  Tensors& tensors;
  GraphBuilder& graph;
  // Only the last hidden states are wanted, so the model needs no head.
  bool is_headless = false;
  int layer = 0;

  std::vector<Scope> layers() const;
  Scope in_layer(int index) const { return {settings, tensors, graph, is_headless, index}; }

  TensorId weight_of(const TensorName& name) const { return {name, layer, "weight"}; }
  TensorId bias_of(const TensorName& name) const { return {name, layer, "bias"}; }

  ValueId constant(const TensorId& id, const Shape& shape) const {
    return graph.constant(tensors.get(id, shape));
  }

  // A small tensor that is used as one row.
  ValueId row(const TensorId& id, const Shape& shape, Tensors::Mapping to_gguf = nullptr) const {
    return graph.constant(tensors.get_floats(id, shape, to_gguf).to_floats());
  }
};

}  // namespace burro
