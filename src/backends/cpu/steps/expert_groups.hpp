#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {

// A run's choices sorted by expert. Each that was not dropped gets a slot, and an expert's slots
// are consecutive.
class ExpertGroups {
 public:
  struct Slot {
    int32_t row;
    float share;
  };

  // Some of one expert's slots, few enough for one product.
  struct Group {
    int64_t expert;
    int64_t first;
    int64_t count;
  };

  ExpertGroups(int64_t experts, Buffer choices, Buffer shares);

  int64_t capacity() const { return std::ssize(slots_); }

  // Allocates nothing.
  void sort(const Rows& rows, int64_t group_tokens);

  int64_t chosen_experts() const;
  int64_t used_slots() const { return used_slots_; }

  // By ascending expert.
  std::span<const Group> groups() const { return groups_; }

  const Slot& slot(int64_t index) const { return slots_[index]; }

  // The slots of the run's token number `token`.
  std::span<const int32_t> slots_of(int64_t token) const {
    return std::span(slot_of_choice_).subspan(token * choices_.width, choice_counts_[token]);
  }

 private:
  Buffer choices_;
  Buffer shares_;
  std::vector<int32_t> next_slot_;  // by expert
  std::vector<int32_t> slot_of_choice_;
  std::vector<int32_t> choice_counts_;  // by token
  int64_t used_slots_ = 0;
  std::vector<Slot> slots_;
  std::vector<Group> groups_;
};

// Whether the gate and up matrices are packed as one. A limit needs each one's sums apart.
inline bool joins_gate_with_up(const Graph& graph, const ops::Experts& op) {
  return op.up != no_value && op.limit == 0 &&
         graph.values[op.gate].type == graph.values[op.up].type;
}

}  // namespace burro::cpu
