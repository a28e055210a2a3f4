#pragma once

#include "graph/graph.hpp"

// Passes that leave out work.
namespace burro {

// Marks each fused product that stands alone after a ReLU. The answer stays.
void mark_sparse_products(Graph& graph);

// See ops::Route::least_share. Returns false if the graph has no choice among experts.
bool drop_weak_experts(Graph& graph, float least_share);

}  // namespace burro
