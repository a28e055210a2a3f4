#pragma once

#include <span>
#include <vector>

#include "base/token.hpp"
#include "graph/graph.hpp"

namespace burro {

// The definition of every op, and the oracle that back ends and passes are tested against: plain
// loops in double precision over one whole sequence. Returns the output's row for each token.
// An encoder-decoder reads the tokens on both sides.
std::vector<std::vector<double>> evaluate_reference(const Graph& graph,
                                                    std::span<const Token> tokens);

}  // namespace burro
