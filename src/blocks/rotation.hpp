#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "blocks/rotation_style.hpp"
#include "blocks/scope.hpp"

namespace burro {

// Rotary position embedding, with its table computed once for all layers.
struct Rotation {
  ValueId table;
  Pairing pairing;

  // GGUF files of some families order each head's rows for adjacent pairs. Their weights are used
  // as they are, under the other pairing, except where only a part of each head turns.
  Pairing gguf_pairing;
  double base;
  int64_t width;
  double score_factor = 1;  // for DeepSeek's form of YaRN
  Pairing folder_pairing = Pairing::halves;
};

// Reads the base and any scaling: linear, YaRN, LongRoPE, NTK alpha, Llama 3's or Gemma 4's.
Rotation read_rotation(const Scope& model, int64_t head_size, const RotationStyle& style = {});

// For the window layers of a model that gives them a base of their own, and no scaling.
Rotation read_window_rotation(const Scope& model, int64_t head_size,
                              double usual_base = RotationStyle().base,
                              std::optional<int64_t> usual_width = {});

// Mistral's factor on the queries of positions beyond the trained length, or no_value.
ValueId read_temperature(const Scope& model, double usual_slope = 0);

// They tell a picture's axes apart, and make no difference to text. Other readers of GGUF ask.
void keep_rotation_sections(Settings& settings, const std::vector<int64_t>& usual);

}  // namespace burro
