#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/engine.hpp"

namespace burro {

// The shortest window with a token to score.
constexpr int64_t min_perplexity_window = 3;

struct PerplexitySettings {
  int64_t window = 512;
  int64_t max_windows = INT64_MAX;

  // Takes the place of each window's first token.
  std::optional<Token> bos;

  // Bounds the reference's logits that wait for the model's.
  int64_t buffer_bytes = int64_t{64} << 20;
};

struct PerplexityResult {
  double perplexity = 0;
  double standard_error = 0;
  int64_t windows = 0;
  int64_t scored_tokens = 0;

  // With a reference only.
  std::optional<double> reference_perplexity;
  std::optional<double> kl;    // the mean divergence of the model from the reference, in nats
  std::optional<double> top1;  // the share of positions where their likeliest tokens agree
};

// Scores a text as llama-perplexity does. It is cut into whole windows that do not overlap, each is
// read from an empty context, and the predictions made from its middle on are scored.
// `reference` may be null.
PerplexityResult measure_perplexity(Engine& engine, Engine* reference,
                                    std::span<const Token> tokens,
                                    const PerplexitySettings& settings);

}  // namespace burro
