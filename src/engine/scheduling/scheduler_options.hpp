#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engine/engine.hpp"
#include "engine/governor/policy.hpp"
#include "engine/state/disk_cache.hpp"

namespace burro {

double steady_seconds();

// Of all requests. They grow with each step.
struct SchedulerTotals {
  int64_t finished_requests = 0;
  int64_t reused_tokens = 0;
  int64_t computed_tokens = 0;
  int64_t generated_tokens = 0;
  int64_t drafted_tokens = 0;
  int64_t accepted_tokens = 0;
  double prompt_seconds = 0;
  double decode_seconds = 0;
};

// None of these changes an answer.
struct SchedulerOptions {
  int64_t most_running = 16;
  int64_t most_waiting = 1024;

  // How long a step that reads prompts should take while an answer is streaming, and while none is.
  double streaming_step_seconds = 0.3;
  double quiet_step_seconds = 3;
  int64_t fewest_chunk_tokens = 16;

  // See PrefixCache.
  std::optional<int64_t> cache_bytes;
  DiskCacheOptions disk_cache;
  std::string model_identity;  // for the disk: any text that changes when the weights do

  bool looks_up = true;
  Engine* draft_engine = nullptr;  // shares the main engine's ledger

  SchedulerTotals* totals = nullptr;  // added to after each step
  std::function<Decision()> governor = [] { return Decision(); };
  std::function<double()> clock = steady_seconds;
};

}  // namespace burro
