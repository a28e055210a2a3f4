#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "graph/graph.hpp"

namespace burro::testing {

// By name, a small causal graph around each way of mixing tokens, in sizes that fit no vector.
std::map<std::string, Graph> mixer_graphs(int64_t vocabulary);

}  // namespace burro::testing
