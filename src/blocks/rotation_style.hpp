#pragma once

#include <optional>

#include "graph/ops.hpp"

namespace burro {

// What a family of models assumes where its settings are silent.
struct RotationStyle {
  Pairing gguf_pairing = Pairing::halves;
  Pairing folder_pairing = Pairing::halves;
  double base = 10000;
  std::optional<double> fraction;  // of each head that turns; unset if the family turns all
  bool rounds_yarn_range = true;
  // Latent attention states the turned part's size itself, and its YaRN sharpens the whole score.
  bool is_latent = false;
  // Whether GGUF's yarn_attn_factor is known to come from a setting that transformers applies.
  bool trusts_yarn_amplitude = false;
  // GGUF's readers know the fraction, and would misread a stated width.
  bool implies_width = false;
};

}  // namespace burro
