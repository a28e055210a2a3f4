#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace burro::cluster {

// Rank r has the nodes of an arranged graph from entry r to entry r + 1. The last entry is the
// head, which rank 0 has too: it shares its weights with the embedding, and logits are too wide to
// send.
using Cuts = std::vector<size_t>;

// The products that some nodes make for each token of a prompt, counting every expert.
double prompt_work(const Graph& graph, size_t begin, size_t end);

// In proportion to each rank's room.
Cuts choose_cuts(const Graph& graph, std::span<const int64_t> rooms);

}  // namespace burro::cluster
