#pragma once

#include <cstdint>
#include <optional>

#include "blocks/linear.hpp"
#include "blocks/norm.hpp"

// The mixers of Mamba 1 and 2: a convolution, a scan, and a gate.
namespace burro {

struct StateSpaceSizes {
  int64_t inner_width;
  int64_t state_size;
  int64_t taps;
  Bias bias;
  Bias convolution_bias;
};

// Each channel has a step size of its own, and a rate for each element of its state.
struct MambaBlock {
  StateSpaceSizes sizes;
  int64_t step_rank;
  std::optional<NormBlock> selection_norm;  // Falcon Mamba's

  ValueId operator()(const Scope& layer, ValueId input) const;
};

// Each head has one step size and one rate, and groups of heads share their keys and queries.
struct Mamba2Block {
  StateSpaceSizes sizes;
  int64_t heads;
  int64_t groups;
  NormBlock norm;

  ValueId operator()(const Scope& layer, ValueId input) const;
};

MambaBlock read_mamba(Settings& settings);
Mamba2Block read_mamba2(Settings& settings, const NormBlock& norm);

// A folder holds the logarithm of a rate's magnitude, and GGUF the negative rate.
float rate_from_logarithm(float logarithm);

}  // namespace burro
