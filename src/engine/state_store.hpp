#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/plan.hpp"

namespace burro {

// The pages that `tokens` positions take.
int64_t pages_for(int64_t tokens);

// Hands out a plan's pages and slots. Those that were used before go first, since a fresh one costs
// memory.
class StateStore {
 public:
  explicit StateStore(Plan& plan);

  int64_t window() const { return plan_.window(); }
  bool is_recurrent() const { return plan_.capacity(StateKind::slot) > 0; }

  int64_t available(StateKind kind) const { return std::ssize(free_[static_cast<size_t>(kind)]); }

  // Fails if none is available.
  StateId take(StateKind kind);

  // Takes back `id` unless it is no_state, which it then becomes.
  void give_back(StateKind kind, StateId& id);

  void copy_slot(StateId from, StateId to);

 private:
  Plan& plan_;
  std::array<std::vector<StateId>, state_kinds> free_;  // taken from the back
};

}  // namespace burro
