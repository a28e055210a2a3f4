#pragma once

#include <cstdint>

namespace burro::cpu {

constexpr int64_t fewest_group_tokens = 16;
constexpr int64_t most_group_tokens = 256;

// The choices that change speed, and never a result.
struct Tuning {
  // How far ahead of a stream of weights to ask for memory.
  int64_t prefetch_bytes = 896;

  // Up to this many tokens, quantized weights are unpacked in registers for each tile; beyond, into
  // the cache.
  int64_t streamed_tokens = 16;

  // The tokens that one product takes. Their inputs and sums should stay
  // in the second cache.
  int64_t group_tokens = 128;

  // How many of the team work on long batches and on short ones. 0 is all.
  int64_t prefill_threads = 0;
  int64_t decode_threads = 0;

  bool operator==(const Tuning&) const = default;
};

inline constexpr Tuning default_tuning;

}  // namespace burro::cpu
