#pragma once

#include <cstdint>
#include <map>

#include "graph/graph.hpp"

// Passes that leave out work. Only the last one keeps the answer.
namespace burro {

// For an input of products, the share of its elements that should count as zero.
using SparseInputs = std::map<ValueId, double>;

// `share` is for the activations of gates and of attention. Inputs that come from a norm have fewer
// small elements and get less. Routers and the head are left out, and so are weights whose type
// would not gain.
SparseInputs choose_sparse_inputs(const Graph& graph, double share);

// Gives the products of each input, of those chosen, its threshold.
void set_thresholds(Graph& graph, const std::map<ValueId, double>& thresholds);

// See ops::Route::least_share. Returns false if the graph has no choice among experts.
bool drop_weak_experts(Graph& graph, float least_share);

// Marks the fused products that have a threshold or follow a ReLU.
void mark_sparse_products(Graph& graph);

}  // namespace burro
