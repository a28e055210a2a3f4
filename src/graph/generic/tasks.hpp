#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "tensor/elements.hpp"

namespace burro::generic {

// An operand or a result, in memory.
struct Bound {
  ElementType type;
  const std::byte* memory;
  Layout layout;

  Elements elements() const { return {type, memory, layout}; }
  Elements elements(const Layout& other) const { return {type, memory, other}; }
};

// Work that may be done in any order, on any threads. It allocates nothing.
struct Tasks {
  int64_t count = 0;
  std::function<void(int64_t index, int thread)> run;
};

// Cuts `items` into tasks of a useful size, given the elements that one item touches.
Tasks in_ranges(int64_t items, int64_t elements_each,
                std::function<void(int64_t first, int64_t count)> run);

}  // namespace burro::generic
