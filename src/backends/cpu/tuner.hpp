#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "backends/cpu/tuning.hpp"
#include "base/function_ref.hpp"
#include "platform/thread_team.hpp"

namespace burro::cpu {

// The seconds that one batch of `tokens` takes.
using BatchTimer = FunctionRef<double(const Tuning& tuning, int64_t tokens)>;

struct TuningResult {
  Tuning tuning;

  // The speed of the result over that of the start.
  double prefill_gain = 1;
  double decode_gain = 1;
};

// Varies one setting at a time, and keeps a change only if it is clearly faster.
TuningResult search_tuning(const Tuning& start, std::span<const int64_t> thread_counts,
                           BatchTimer timer);

constexpr int64_t least_tuning_bytes = int64_t{320} << 20;

// Searches on a made-up model that fits in `memory_bytes`, which is at least least_tuning_bytes.
TuningResult tune(ThreadTeam& team, std::string_view instruction_set, const Tuning& start,
                  std::span<const int64_t> thread_counts, int64_t memory_bytes);

}  // namespace burro::cpu
