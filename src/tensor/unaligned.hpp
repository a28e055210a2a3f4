#pragma once

#include <bit>
#include <cstddef>
#include <cstring>

namespace burro {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

template <class T>
T load_unaligned(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));
  return value;
}

template <class T>
void store_unaligned(std::byte* destination, const T& value) {
  std::memcpy(destination, &value, sizeof(T));
}

}  // namespace burro
