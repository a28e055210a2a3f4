#include "support/allocations.hpp"

#include <cstdlib>
#include <new>

using burro::testing::allocations;
using burro::testing::allocations_left;

void* operator new(size_t bytes) {
  ++allocations;
  const bool fails = allocations_left > 0 && --allocations_left == 0;
  if (void* memory = fails ? nullptr : std::malloc(bytes)) {
    return memory;
  }
  throw std::bad_alloc();
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}
