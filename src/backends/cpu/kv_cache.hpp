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
  KvCache(const std::vector<CacheShape>& shapes, CacheType type, const Kernels& kernels,
          StatePools& pools);

  CacheType type() const { return type_; }

  // A 4-bit cache holds keys and values turned, which spreads their few large elements over all. So
  // queries are turned too, and results are turned back, which is the same.
  void turn(float* vectors, int64_t size, int64_t count) const;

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

  // `scratch` has room for the key or the value as floats twice, padded to whole panels.
  void store(const Place& place, const float* key, const float* value, std::byte* scratch) const;

 private:
  struct Layout {
    CacheShape shape;
    const StatePool* pool;
    int64_t offset;
    int64_t key_bytes;
    int64_t head_bytes;
  };

  bool has_scales() const { return type_ >= CacheType::q8; }
  int64_t panel_bytes_for(int64_t size) const;
  void write(bool is_key, const float* floats, int64_t size, int slot, std::byte* panels,
             std::byte* scratch) const;

  CacheType type_;
  CacheEncoder encode_;
  std::vector<Layout> layouts_;
};

}  // namespace burro::cpu
