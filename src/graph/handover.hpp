#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "graph/plan.hpp"

namespace burro {

// Some consecutive rows of one value, in the host's memory.
struct HostRows {
  std::byte* first;
  int64_t stride;  // bytes
  int64_t count;
  int64_t row_bytes;

  std::span<std::byte> row(int64_t index) const {
    return {first + index * stride, static_cast<size_t>(row_bytes)};
  }
};

// What stands behind an ops::Handover: a GPU, or another process.
class Partner {
 public:
  virtual ~Partner() = default;

  // Takes the node's inputs and fills its outputs. In the head they are the wanted rows from
  // `first_row` on; otherwise all rows of their axes.
  virtual void exchange(std::span<const HostRows> inputs, std::span<const HostRows> outputs,
                        int64_t first_row) = 0;
};

}  // namespace burro
