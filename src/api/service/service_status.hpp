#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/scheduling/scheduler_options.hpp"
#include "hub/store.hpp"

namespace burro {

struct LoadedModelStatus {
  hub::StoredModel stored;
  int64_t fixed_bytes = 0;  // weights and scratch
  int64_t context = 0;
  std::optional<std::chrono::system_clock::time_point> expires_at;  // nothing for never
};

struct ServiceStatus {
  std::vector<LoadedModelStatus> models;
  int64_t running_requests = 0;
  int64_t waiting_requests = 0;

  int64_t budget_bytes = 0;
  int64_t fixed_bytes = 0;   // of all models
  int64_t active_bytes = 0;  // the state of running requests
  int64_t cached_bytes = 0;  // state that may be evicted

  SchedulerTotals totals;  // since the start
};

}  // namespace burro
