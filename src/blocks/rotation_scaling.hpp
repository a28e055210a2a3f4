#pragma once

#include <cstdint>
#include <vector>

#include "blocks/rotation_style.hpp"
#include "blocks/scope.hpp"

// The ways in which a model stretches its rotation beyond the length that it was trained on.
namespace burro {

// transformers 4 keeps these under "rope_scaling", and transformers 5 under "rope_parameters".
#define BURRO_ROPE_NAMES(name) \
  "rope_scaling." name, "rope_parameters." name, "rope_parameters.full_attention." name

namespace keys {

constexpr Key rope_base{"rope.freq_base",
                        {BURRO_ROPE_NAMES("rope_theta"), "rope_theta", "rotary_emb_base"}};
constexpr Key rope_fraction{
    "", {BURRO_ROPE_NAMES("partial_rotary_factor"), "partial_rotary_factor", "rotary_pct"}};
constexpr Key rope_kind{"rope.scaling.type",
                        {BURRO_ROPE_NAMES("rope_type"), BURRO_ROPE_NAMES("type")}};
constexpr Key trained_length{
    "rope.scaling.original_context_length",
    {"original_max_position_embeddings", BURRO_ROPE_NAMES("original_max_position_embeddings")}};

}  // namespace keys

struct Frequencies {
  double base;
  std::vector<float> values;
  float amplitude = 1;
  double score_factor = 1;

  // The plain ones, for `width` elements that turn.
  Frequencies(double rope_base, int64_t width);

  void divide(const std::vector<float>& divisors);
};

void scale_frequencies(const Scope& model, const RotationStyle& style, int64_t head_size,
                       Frequencies& frequencies);

}  // namespace burro
