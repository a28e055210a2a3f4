#pragma once

#include "graph/graph.hpp"

namespace burro {

// Turns every MatMul into a Linear and folds its neighbours in: the bias, activation, gate and
// residual after it, other products of the same input beside it, and the norm before it.
void fuse(Graph& graph);

}  // namespace burro
