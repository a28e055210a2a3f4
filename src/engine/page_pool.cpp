#include "engine/page_pool.hpp"

#include <numeric>

#include "base/arithmetic.hpp"

namespace burro {

int64_t pages_for(int64_t tokens) {
  return divide_rounding_up(tokens, page_tokens);
}

PagePool::PagePool(int64_t page_count) : free_(page_count) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

PageId PagePool::take() {
  const PageId page = free_.back();
  free_.pop_back();
  return page;
}

void PagePool::give_back(PageId page) {
  free_.push_back(page);
}

}  // namespace burro
