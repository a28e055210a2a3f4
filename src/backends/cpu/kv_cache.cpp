#include "backends/cpu/kv_cache.hpp"

#include <algorithm>

#include "backends/cpu/panel_layout.hpp"
#include "base/arithmetic.hpp"

namespace burro::cpu {
namespace {

template <class Element>
void scatter(const CacheShape& shape, int slot, const void* key, const void* value, std::byte* keys,
             std::byte* values) {
  const auto* key_elements = static_cast<const Element*>(key);
  Element* key_lane = reinterpret_cast<Element*>(keys) +
                      slot / panel_rows * shape.key_size * panel_rows + slot % panel_rows;
  for (int64_t index = 0; index < shape.key_size; ++index) {
    key_lane[index * panel_rows] = key_elements[index];
  }
  for (int64_t first = 0; first < shape.value_size; first += panel_rows) {
    std::copy_n(static_cast<const Element*>(value) + first,
                std::min<int64_t>(panel_rows, shape.value_size - first),
                reinterpret_cast<Element*>(values) + first * page_tokens + slot * panel_rows);
  }
}

}  // namespace

KvCache::KvCache(const std::vector<CacheShape>& shapes, ElementType type) : type_(type) {
  for (const CacheShape& shape : shapes) {
    const int64_t key_bytes = byte_size(type, page_tokens * shape.key_size);
    const int64_t value_bytes =
        byte_size(type, page_tokens * round_up(shape.value_size, panel_rows));
    layouts_.push_back({shape, page_bytes_, key_bytes, key_bytes + value_bytes});
    page_bytes_ += shape.heads * (key_bytes + value_bytes);
  }
}

void KvCache::reserve(int64_t page_count) {
  memory_ = Region(page_count * page_bytes_);
  page_count_ = page_count;
}

std::span<std::byte> KvCache::page(PageId id) const {
  return {memory_.data() + id * page_bytes_, static_cast<size_t>(page_bytes_)};
}

std::byte* KvCache::keys(PageId id, CacheId cache, int64_t head) const {
  const Layout& layout = layouts_[cache];
  return page(id).data() + layout.offset + head * layout.head_bytes;
}

std::byte* KvCache::values(PageId id, CacheId cache, int64_t head) const {
  return keys(id, cache, head) + layouts_[cache].key_bytes;
}

void KvCache::store(PageId id, int slot, CacheId cache, int64_t head, const void* key,
                    const void* value) const {
  const auto write = type_ == ElementType::f32 ? scatter<float> : scatter<uint16_t>;
  write(layouts_[cache].shape, slot, key, value, keys(id, cache, head), values(id, cache, head));
}

}  // namespace burro::cpu
