#pragma once

#include <cstdint>
#include <optional>

#include "blocks/linear.hpp"
#include "blocks/norm.hpp"
#include "blocks/rotation.hpp"

namespace burro {

struct Heads {
  int64_t queries;
  int64_t key_values;
  int64_t size;
};

// `usual_size` is the head size where the settings give none; by default, width over heads.
Heads read_heads(Settings& settings, std::optional<int64_t> usual_size = {});

// Full attention equals a sliding window as long as the text fits in the window, so a model that
// has one runs with its context cut to that length.
void limit_context_to_window(Settings& settings);

// The same for models whose settings give a window even when they use none.
void limit_context_if_window_is_used(Settings& settings);

// The model's context, or its window if that is shorter.
int64_t usable_context(const Settings& settings);

// Causal self-attention with grouped heads.
struct AttentionBlock {
  Heads heads;
  std::optional<Rotation> rotation;
  std::optional<NormBlock> head_norm;  // on queries and keys, before the rotation
  Bias input_bias = Bias::absent;
  Bias output_bias = Bias::absent;

  // One matrix holds queries, keys and values. Any GGUF file may have that form.
  bool always_fused = false;

  ValueId operator()(const Scope& layer, ValueId input) const;
};

}  // namespace burro
