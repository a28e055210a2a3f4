#pragma once

#include <cstdint>
#include <optional>

#include "blocks/feed_forward.hpp"

namespace burro {

// A mixture of gated feed-forward networks: a softmax router picks a few for each token.
struct ExpertsBlock {
  int64_t experts;
  int64_t chosen;
  int64_t inner_width;
  bool renormalizes;  // the chosen experts' shares add up to 1

  // One more network that every token uses, behind a sigmoid gate.
  std::optional<FeedForwardBlock> shared;

  ValueId operator()(const Scope& layer, ValueId input) const;
};

ExpertsBlock read_experts(Settings& settings, int64_t inner_width, bool renormalizes);

// The same for Qwen's models, whose settings say whether they renormalise.
ExpertsBlock read_qwen_experts(Settings& settings, bool gguf_renormalizes);

}  // namespace burro
