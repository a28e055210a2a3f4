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
  int layer = 0;

  std::vector<Scope> layers() const;

  TensorId weight_of(const TensorName& name) const { return {name, layer, "weight"}; }
  TensorId bias_of(const TensorName& name) const { return {name, layer, "bias"}; }

  ValueId constant(const TensorId& id, const Shape& shape) const {
    return graph.constant(tensors.get(id, shape));
  }
};

}  // namespace burro
