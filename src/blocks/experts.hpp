#pragma once

#include <cstdint>
#include <optional>

#include "blocks/feed_forward.hpp"

namespace burro {

// A mixture of gated feed-forward networks: a router picks a few for each token. See ops::Route.
struct ExpertsBlock {
  int64_t experts;
  int64_t chosen;
  int64_t inner_width;
  bool renormalizes;  // the chosen experts' shares add up to 1
  double scale = 1;
  Scoring scoring = Scoring::softmax;
  bool has_preferences = false;
  int64_t groups = 1;
  int64_t chosen_groups = 1;
  std::optional<TensorId> expert_scales;  // its layer does not matter
  Activation activation = Activation::silu;
  Activation up_activation = Activation::identity;
  // gpt-oss's form: the router and the experts have biases, and a folder alternates gate and up.
  bool has_biases = false;
  // One more network that every token uses, and whether that is behind a sigmoid gate.
  std::optional<FeedForwardBlock> shared;
  bool gates_shared = false;

  ValueId operator()(const Scope& layer, ValueId input) const {
    return (*this)(layer, input, input);
  }
  ValueId operator()(const Scope& layer, ValueId input, ValueId router_input) const;

  void add_shared(int64_t shared_width);
};

ExpertsBlock read_experts(Settings& settings, int64_t inner_width, bool renormalizes);

// The same for Qwen's models. Where their settings are silent, the formats differ on renormalising.
ExpertsBlock read_qwen_experts(Settings& settings, bool gguf_renormalizes,
                               bool folder_renormalizes = false);

}  // namespace burro
