#include "api/model/memory_plan.hpp"

#include <algorithm>

namespace burro {
namespace {

// Weights give way to a context of this length, since paging them is slow but works.
constexpr int64_t useful_context = 2048;

// Once they have to, the state may have this part of the room for a longer one.
constexpr int64_t paged_state_share = 8;

}  // namespace

MemoryPlan plan_memory(const Footprint& footprint, int64_t room, const MemoryWishes& wishes) {
  const auto bytes_for = [&](int64_t tokens) {
    return wishes.sides *
           footprint.state.sequence_bytes(std::min(tokens, wishes.context), wishes.step_tokens);
  };
  const int64_t left = room - footprint.scratch_bytes;
  MemoryPlan plan{footprint, wishes.mapped, footprint.weight_bytes};
  if (footprint.weight_bytes + bytes_for(useful_context) > left) {
    const int64_t whole = bytes_for(wishes.context);
    const int64_t state = std::clamp(wishes.insists_on_context ? whole : left / paged_state_share,
                                     bytes_for(useful_context), whole);
    plan.resident_weight_bytes = std::max(left - state, footprint.largest_step_bytes);
    plan.is_mapped = plan.is_mapped || !plan.holds_all_weights();
  }
  plan.state_bytes = left - plan.resident_weight_bytes;
  plan.context = footprint.state.longest_sequence(plan.state_bytes / wishes.sides, wishes.context,
                                                  wishes.step_tokens);
  return plan;
}

}  // namespace burro
