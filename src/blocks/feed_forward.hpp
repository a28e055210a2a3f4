#pragma once

#include <cstdint>

#include "blocks/linear.hpp"

namespace burro {

// down(activation(gate(x)) * up(x)), or without a gate down(activation(up(x))).
struct FeedForwardBlock {
  int64_t inner_width;
  Activation activation;
  bool gated;
  Bias bias = Bias::absent;

  ValueId operator()(const Scope& layer, ValueId input) const;
};

// The gated SiLU form of Llama and its relatives.
FeedForwardBlock read_swiglu(Settings& settings);

}  // namespace burro
