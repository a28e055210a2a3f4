#pragma once

#include <optional>

#include "blocks/scope.hpp"

namespace burro {

// A matrix for every expert, and perhaps a row of biases.
struct ExpertStack {
  Weight weight;
  std::optional<Weight> bias;
};

struct ExpertWeights {
  ExpertStack gate;  // in ungated experts, the one matrix that leads in
  std::optional<ExpertStack> up;
  ExpertStack down;
};

// See ExpertsBlock.
struct ExpertsForm {
  int64_t experts;
  int64_t inner_width;
  bool gated;
  bool has_biases;
};

// From whichever form the checkpoint has.
ExpertWeights read_expert_weights(const Scope& layer, const ExpertsForm& form, int64_t width);

}  // namespace burro
