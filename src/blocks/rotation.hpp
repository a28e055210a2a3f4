#pragma once

#include <cstdint>

#include <optional>

#include "blocks/scope.hpp"

namespace burro {

// Rotary position embedding, with its table computed once for all layers.
struct Rotation {
  ValueId table;
  Pairing pairing;

  // GGUF files of some families order each head's rows for adjacent pairs. Their weights are used
  // as they are, under the other pairing, except where only a part of each head turns.
  Pairing gguf_pairing;
  double score_factor = 1;  // for DeepSeek's form of YaRN
};

// What a family of models assumes where its settings are silent.
struct RotationStyle {
  Pairing gguf_pairing = Pairing::halves;
  Pairing folder_pairing = Pairing::halves;
  double base = 10000;
  std::optional<double> fraction;  // of each head that turns; unset if the family turns all
  bool rounds_yarn_range = true;
  bool yarn_scales_scores = false;
};

// Reads the base and any scaling: linear, YaRN, Llama 3's or Gemma 4's proportional one.
Rotation read_rotation(const Scope& model, int64_t head_size, const RotationStyle& style = {});

// For the window layers of a model that gives them a base of their own, and no scaling.
Rotation read_window_rotation(const Scope& model, int64_t head_size);

}  // namespace burro
