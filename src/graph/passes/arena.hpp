#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/function_ref.hpp"
#include "graph/graph.hpp"

namespace burro {

struct ArenaLayout {
  std::vector<int64_t> offsets;  // by value; meaningful for those that a node makes
  int64_t bytes = 0;
};

// Places all computed values in one buffer, so that no two overlap while both are needed. The
// nodes from `first_repeated` on may run several times, so whatever they touch stays to the end.
ArenaLayout plan_arena(const Graph& graph, FunctionRef<int64_t(ValueId)> bytes_of,
                       size_t first_repeated);

}  // namespace burro
