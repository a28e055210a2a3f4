#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace burro::tokenizer {

// Finds items that are stored elsewhere by their hash. It is one allocation, so it fills several
// times faster than std::unordered_map, which matters because every start-up fills two.
class HashIndex {
 public:
  static constexpr int32_t absent = -1;

  // No more than `capacity` items may be added.
  explicit HashIndex(size_t capacity = 0) : slots_(std::bit_ceil(2 * capacity + 1)) {}

  // The item with this hash for which `matches(item)` holds, or `absent`.
  template <class Predicate>
  int32_t find(uint32_t hash, const Predicate& matches) const {
    return slots_[position(hash, matches)].item;
  }

  // Replaces the item that `find` would give.
  template <class Predicate>
  void set(uint32_t hash, const Predicate& matches, int32_t item) {
    slots_[position(hash, matches)] = {hash, item};
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t item = absent;
  };

  template <class Predicate>
  size_t position(uint32_t hash, const Predicate& matches) const {
    const size_t mask = slots_.size() - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (slot.item == absent || (slot.hash == hash && matches(slot.item))) {
        return index;
      }
    }
  }

  std::vector<Slot> slots_;
};

}  // namespace burro::tokenizer
