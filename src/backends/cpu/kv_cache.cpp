#include "backends/cpu/kv_cache.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cpu/panel_layout.hpp"
#include "base/arithmetic.hpp"

namespace burro::cpu {
namespace {

// Calls `put(index in the page's panels, element)` for each element of a key or a value. A value's
// last panel is filled with zeros, so that a page's bytes depend on its tokens alone.
template <class Element, class Put>
void scatter(bool is_key, std::byte* encoded, int64_t size, int slot, const Put& put) {
  auto* elements = reinterpret_cast<Element*>(encoded);
  if (is_key) {
    const int64_t lane = slot / panel_rows * size * panel_rows + slot % panel_rows;
    for (int64_t index = 0; index < size; ++index) {
      put(lane + index * panel_rows, elements[index]);
    }
    return;
  }
  std::fill(elements + size, elements + round_up(size, panel_rows), Element{0});
  for (int64_t first = 0; first < size; first += panel_rows) {
    for (int index = 0; index < panel_rows; ++index) {
      put(first * page_tokens + slot * panel_rows + index, elements[first + index]);
    }
  }
}

// `Element` is an integer of the cached type's size.
template <class Element>
void scatter_whole(bool is_key, std::byte* encoded, int64_t size, int slot, std::byte* panels) {
  auto* __restrict targets = reinterpret_cast<Element*>(panels);
  scatter<Element>(is_key, encoded, size, slot,
                   [targets](int64_t index, Element element) { targets[index] = element; });
}

void scatter_nibbles(bool is_key, std::byte* encoded, int64_t size, int slot,
                     std::span<std::byte> panels) {
  constexpr std::byte high{0xF0};
  const int64_t half = std::ssize(panels);
  scatter<std::byte>(is_key, encoded, size, slot, [&](int64_t index, std::byte element) {
    std::byte& pair = panels[index < half ? index : index - half];
    pair = index < half ? (pair & high) | element >> 4 : (pair & ~high) | (element & high);
  });
}

// The Walsh-Hadamard transform of each stretch of `length`, a power of two. It is its own inverse.
void mix(float* values, int64_t size, int64_t length) {
  for (int64_t distance = 1; distance < length; distance *= 2) {
    for (float* pair = values; pair < values + size; pair += 2 * distance) {
      for (int64_t index = 0; index < distance; ++index) {
        const float difference = pair[index] - pair[index + distance];
        pair[index] += pair[index + distance];
        pair[index + distance] = difference;
      }
    }
  }
  const float factor = 1 / std::sqrt(static_cast<float>(length));
  std::transform(values, values + size, values, [factor](float x) { return x * factor; });
}

}  // namespace

KvCache::KvCache(const std::vector<CacheShape>& shapes, CacheType type, const Kernels& kernels,
                 StatePools& pools)
    : type_(type), encode_(kernels.cache_encoder(type)) {
  const int64_t scale_bytes = has_scales() ? page_tokens * sizeof(float) : 0;
  for (const CacheShape& shape : shapes) {
    const int64_t key_bytes = panel_bytes_for(shape.key_size) + scale_bytes;
    const int64_t value_bytes =
        panel_bytes_for(round_up(shape.value_size, panel_rows)) + scale_bytes;
    const int64_t head_bytes = key_bytes + value_bytes;
    StatePool& pool = pools[shape.window > 0 ? StateKind::window_page : StateKind::page];
    const int64_t offset = pool.claim(round_up(shape.heads * head_bytes, line_bytes));
    layouts_.push_back({shape, &pool, offset, key_bytes, head_bytes});
  }
}

std::span<const PageId> KvCache::table(const SequenceStep& step, CacheId cache,
                                       bool is_source) const {
  if (is_source) {
    return step.source.pages;
  }
  return layouts_[cache].shape.window > 0 ? step.window_pages : step.pages;
}

std::byte* KvCache::keys(PageId id, CacheId cache, int64_t head) const {
  const Layout& layout = layouts_[cache];
  return layout.pool->piece(id).data() + layout.offset + head * layout.head_bytes;
}

std::byte* KvCache::values(PageId id, CacheId cache, int64_t head) const {
  return keys(id, cache, head) + layouts_[cache].key_bytes;
}

void KvCache::turn(float* vectors, int64_t size, int64_t count) const {
  if (type_ == CacheType::q4) {
    mix(vectors, size * count, size & -size);
  }
}

void KvCache::store(const Place& place, const float* key, const float* value,
                    std::byte* scratch) const {
  const CacheShape& shape = layouts_[place.cache].shape;
  write(true, key, shape.key_size, place.slot, keys(place.page, place.cache, place.head), scratch);
  write(false, value, shape.value_size, place.slot, values(place.page, place.cache, place.head),
        scratch);
}

int64_t KvCache::panel_bytes_for(int64_t size) const {
  return page_tokens * size * bits_of(type_) / 8;
}

void KvCache::write(bool is_key, const float* floats, int64_t size, int slot, std::byte* panels,
                    std::byte* scratch) const {
  if (type_ == CacheType::q4) {
    float* turned = reinterpret_cast<float*>(scratch) + round_up(size, panel_rows);
    std::copy_n(floats, size, turned);
    turn(turned, size, 1);
    floats = turned;
  }
  const float scale = encode_(floats, size, scratch);
  const size_t bytes = panel_bytes_for(is_key ? size : round_up(size, panel_rows));
  if (type_ == CacheType::f32) {
    scatter_whole<uint32_t>(is_key, scratch, size, slot, panels);
  } else if (type_ == CacheType::f16) {
    scatter_whole<uint16_t>(is_key, scratch, size, slot, panels);
  } else if (type_ == CacheType::q8) {
    scatter_whole<uint8_t>(is_key, scratch, size, slot, panels);
  } else {
    scatter_nibbles(is_key, scratch, size, slot, {panels, bytes});
  }
  if (has_scales()) {
    std::memcpy(panels + bytes + slot * sizeof scale, &scale, sizeof scale);
  }
}

}  // namespace burro::cpu
