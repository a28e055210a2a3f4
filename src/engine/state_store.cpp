#include "engine/state_store.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace burro {

int64_t pages_for(int64_t tokens) {
  return divide_rounding_up(tokens, page_tokens);
}

StateStore::StateStore(Plan& plan) : plan_(plan) {
  for (size_t kind = 0; kind < free_.size(); ++kind) {
    free_[kind].resize(plan.capacity(static_cast<StateKind>(kind)));
    std::iota(free_[kind].rbegin(), free_[kind].rend(), 0);
  }
}

StateId StateStore::take(StateKind kind) {
  std::vector<StateId>& ids = free_[static_cast<size_t>(kind)];
  if (ids.empty()) {
    fail("more sequences are running at once than the model was loaded for");
  }
  const StateId id = ids.back();
  ids.pop_back();
  return id;
}

void StateStore::give_back(StateKind kind, StateId& id) {
  if (id != no_state) {
    free_[static_cast<size_t>(kind)].push_back(std::exchange(id, no_state));
  }
}

void StateStore::copy_slot(StateId from, StateId to) {
  std::ranges::copy(plan_.memory(StateKind::slot, from), plan_.memory(StateKind::slot, to).begin());
}

}  // namespace burro
