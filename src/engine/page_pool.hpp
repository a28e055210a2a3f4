#pragma once

#include <cstdint>
#include <vector>

#include "graph/plan.hpp"

namespace burro {

// The pages that `tokens` positions take.
int64_t pages_for(int64_t tokens);

// Hands out a plan's page numbers. Pages that were used before go first, since a fresh one costs
// memory.
class PagePool {
 public:
  explicit PagePool(int64_t page_count);

  int64_t available() const { return static_cast<int64_t>(free_.size()); }

  // A page is available.
  PageId take();

  void give_back(PageId page);

 private:
  std::vector<PageId> free_;  // taken from the back
};

}  // namespace burro
