#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/kernels.hpp"
#include "backends/cpu/state_pools.hpp"
#include "graph/graph.hpp"
#include "graph/plan.hpp"

namespace burro::cpu {

// The layout of attention state. A page holds, for every cache and head in turn, the keys and then
// the values of its positions, as the panels that AttentionSpan describes.
class KvCache {
 public:
  // `type` is F32, F16 or I8.
  KvCache(const std::vector<CacheShape>& shapes, ElementType type, const Kernels& kernels,
          StatePools& pools);

  ElementType type() const { return type_; }

  // The page table that one of a step's caches uses, for the step's own tokens or its source's.
  std::span<const PageId> table(const SequenceStep& step, CacheId cache, bool is_source) const;

  std::byte* keys(PageId id, CacheId cache, int64_t head) const;
  std::byte* values(PageId id, CacheId cache, int64_t head) const;

  struct Place {
    PageId page;
    int slot;
    CacheId cache;
    int64_t head;
  };

  // `scratch` has room for the key or the value as floats, padded to whole panels.
  void store(const Place& place, const float* key, const float* value, std::byte* scratch) const;

 private:
  struct Layout {
    CacheShape shape;
    const StatePool* pool;
    int64_t offset;
    int64_t key_bytes;
    int64_t head_bytes;
  };

  int64_t panel_bytes_for(int64_t size) const;
  void write(bool is_key, const float* floats, int64_t size, int slot, std::byte* panels,
             std::byte* scratch) const;

  ElementType type_;
  CacheEncoder encode_;
  std::vector<Layout> layouts_;
};

}  // namespace burro::cpu
