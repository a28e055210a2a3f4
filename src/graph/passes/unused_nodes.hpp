#pragma once

#include "graph/graph.hpp"

namespace burro {

// Removes the nodes that keep no state and whose outputs nothing reads.
void remove_unused_nodes(Graph& graph);

}  // namespace burro
