#pragma once

#include <cstdint>

#include "graph/backend.hpp"

namespace burro {

struct MemoryWishes {
  int64_t context = 0;
  bool insists_on_context = false;  // the user has asked for it
  int64_t step_tokens = 0;
  int64_t sides = 1;  // 2 for an encoder-decoder, whose source has pages too
  bool mapped = false;
};

// How one model uses the part of the budget that other models' weights leave.
struct MemoryPlan {
  Footprint footprint;
  bool is_mapped = false;
  int64_t resident_weight_bytes = 0;
  int64_t state_bytes = 0;  // committed only as it is used
  int64_t context = 0;      // 0 if the model cannot run

  bool holds_all_weights() const { return resident_weight_bytes >= footprint.weight_bytes; }
  int64_t fixed_bytes() const { return resident_weight_bytes + footprint.scratch_bytes; }
};

// All the weights stay in memory if that leaves a useful context. Otherwise they are mapped, and as
// many as fit stay.
MemoryPlan plan_memory(const Footprint& footprint, int64_t room, const MemoryWishes& wishes);

}  // namespace burro
