#include "engine/state/memory_ledger.hpp"

#include <algorithm>
#include <utility>

namespace burro {

int64_t MemoryLedger::obtainable_bytes() const {
  int64_t bytes = free_bytes();
  for (const Entry& entry : entries_) {
    bytes += entry.keeper->reclaimable_bytes();
  }
  return bytes;
}

void MemoryLedger::charge_fixed(int64_t bytes) {
  fixed_bytes_ += bytes;
  while (free_bytes() < 0 && reclaim_some()) {
  }
}

void MemoryLedger::add(Keeper& keeper, Worth worth) {
  entries_.push_back({&keeper, worth});
}

void MemoryLedger::remove(const Keeper& keeper) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.keeper == &keeper; });
}

void MemoryLedger::free_spare_memory() {
  for (const Entry& entry : entries_) {
    while (entry.worth == Worth::spare && entry.keeper->reclaim_some()) {
    }
  }
}

bool MemoryLedger::reclaim_some() {
  std::ranges::sort(entries_, {}, [](const Entry& entry) {
    return std::pair(entry.worth, -entry.keeper->reclaimable_bytes());
  });
  return std::ranges::any_of(entries_,
                             [](const Entry& entry) { return entry.keeper->reclaim_some(); });
}

}  // namespace burro
