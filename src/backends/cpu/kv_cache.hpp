#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "graph/plan.hpp"
#include "platform/region.hpp"

namespace burro::cpu {

// The pages of attention state. Each holds, for every cache and head in turn, the keys and then the
// values of its positions, as the panels that AttentionSpan describes.
class KvCache {
 public:
  // `type` is F16 or F32.
  KvCache(const std::vector<CacheShape>& shapes, ElementType type);

  ElementType type() const { return type_; }
  int64_t page_bytes() const { return page_bytes_; }
  int64_t page_count() const { return page_count_; }

  void reserve(int64_t page_count);

  std::span<std::byte> page(PageId id) const;
  std::byte* keys(PageId id, CacheId cache, int64_t head) const;
  std::byte* values(PageId id, CacheId cache, int64_t head) const;

  // Writes one position of one head. `key` and `value` have the cache's type.
  void store(PageId id, int slot, CacheId cache, int64_t head, const void* key,
             const void* value) const;

 private:
  struct Layout {
    CacheShape shape;
    int64_t offset;
    int64_t key_bytes;
    int64_t head_bytes;
  };

  ElementType type_;
  std::vector<Layout> layouts_;
  int64_t page_bytes_ = 0;
  int64_t page_count_ = 0;
  Region memory_;
};

}  // namespace burro::cpu
