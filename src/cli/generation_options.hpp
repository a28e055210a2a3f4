#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "engine/generation.hpp"

namespace burro::cli {

// The flags that shape an answer.
class GenerationOptions {
 public:
  void add_to(Options& options);

  // The flags laid over the model's defaults. Without --seed, each call draws a new seed.
  GenerationSettings settings(const SamplingSettings& defaults) const;

 private:
  // For -n and --seed, as in llama.cpp.
  static constexpr int64_t unset = -1;

  int64_t max_tokens_ = unset;
  int64_t seed_ = unset;
  std::optional<float> temperature_;
  std::optional<int64_t> top_k_;
  std::optional<float> top_p_;
  std::optional<float> min_p_;
  std::optional<float> repeat_penalty_;
  std::optional<float> presence_penalty_;
  std::optional<float> frequency_penalty_;
  std::optional<int64_t> penalty_window_;
  std::vector<std::string> stop_strings_;
  bool ignore_end_ = false;
};

}  // namespace burro::cli
