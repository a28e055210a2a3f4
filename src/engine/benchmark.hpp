#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "engine/engine.hpp"

namespace burro {

// Counts of tokens are per stream. Prefill and decode each start from `depth`, as in llama-bench.
struct BenchmarkSettings {
  int64_t prompt_tokens = 512;     // 0 skips prefill
  int64_t generated_tokens = 128;  // 0 skips decode
  int64_t depth = 0;
  int64_t streams = 1;
  int64_t runs = 3;
  bool profile = false;
  std::filesystem::path sensor_root = "/";

  int64_t longest_sequence() const { return depth + std::max(prompt_tokens, generated_tokens); }
};

// Tokens per second, over all streams.
struct Rate {
  double mean = 0;
  double best = 0;

  // For each token. The first is the whole process's; the second, the whole processor's.
  double cpu_seconds = 0;
  std::optional<double> joules;

  // Of all timed runs together. The profile is empty unless it was asked for.
  double seconds = 0;
  Profile profile;
};

struct BenchmarkResult {
  std::optional<Rate> prefill;
  std::optional<Rate> decode;
};

// Times random prompts and greedy decoding. Filling the depth and one warm-up are not timed.
BenchmarkResult run_benchmark(Engine& engine, const BenchmarkSettings& settings);

}  // namespace burro
