#pragma once

#include <cstdint>
#include <vector>

#include "cluster/link.hpp"
#include "graph/graph.hpp"

namespace burro::cluster {

// Fails on every rank unless all have the same version and the same model. Returns each one's
// `room`: the memory that it has for its stage.
std::vector<int64_t> agree(Link& link, const Graph& graph, int64_t room);

}  // namespace burro::cluster
