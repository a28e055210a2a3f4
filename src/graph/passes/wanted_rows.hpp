#pragma once

#include "graph/graph.hpp"

namespace burro {

// Moves every node that no state depends on to the wanted axis, so that it skips the tokens whose
// output nobody asked for. In a decoder that is the head and most of the last layer.
void narrow_to_wanted_rows(Graph& graph);

}  // namespace burro
