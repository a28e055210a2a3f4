#pragma once

#include <cstdint>

#include <optional>

#include "blocks/linear.hpp"

namespace burro {

struct FeedForwardNames {
  TensorName gate = tensors::gate;
  TensorName up = tensors::up;
  TensorName down = tensors::down;
  std::optional<TensorName> gate_and_up;  // where a folder holds them as one matrix
};

// down(activation(gate(x)) * up(x)), or without a gate down(activation(up(x))).
struct FeedForwardBlock {
  int64_t inner_width;
  Activation activation;
  bool gated;
  Bias bias = Bias::absent;
  FeedForwardNames names;

  ValueId operator()(const Scope& layer, ValueId input) const;
};

void require_silu(const Settings& settings);

// The gated SiLU form of Llama and its relatives.
FeedForwardBlock read_swiglu(Settings& settings);

}  // namespace burro
