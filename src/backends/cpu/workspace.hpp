#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "platform/region.hpp"

namespace burro::cpu {

// Bytes from one row of `bytes` to the next: whole cache lines, with at least one to spare. Kernels
// may run on into the padding, and an odd count keeps neighbouring rows in different cache sets.
int64_t padded_stride(int64_t bytes);

// The rows of one value.
struct Buffer {
  std::byte* data = nullptr;
  int64_t stride = 0;  // bytes
  int64_t width = 0;

  // The head's values hold one group of rows at a time, so row numbers wrap around.
  int64_t capacity = 1;

  int64_t float_stride() const { return stride / static_cast<int64_t>(sizeof(float)); }

  template <class Element = float>
  Element* row(int64_t index) const {
    return reinterpret_cast<Element*>(data + index % capacity * stride);
  }
};

// All the memory that a run computes in: the planned arena of values, and scratch that each step
// may use as it likes while it runs.
class Workspace {
 public:
  // Values that the nodes from `first_head_node` on make hold `head_rows`; the others `batch_rows`.
  Workspace(const Graph& graph, int64_t batch_rows, size_t first_head_node, int64_t head_rows);

  // For no_value, a buffer whose rows are all null.
  Buffer buffer(ValueId id) const { return id == no_value ? Buffer{} : buffers_[id]; }

  void need_shared_scratch(int64_t bytes);
  void need_thread_scratch(int64_t bytes);
  int64_t bytes(int threads) const;

  // Call once, after every step has stated its needs.
  void allocate_scratch(int threads);

  std::byte* shared_scratch() const { return scratch_.data(); }

  template <class Element = std::byte>
  Element* thread_scratch(int thread) const {
    return reinterpret_cast<Element*>(scratch_.data() + shared_bytes_ + thread * thread_bytes_);
  }

 private:
  std::vector<Buffer> buffers_;
  int64_t arena_bytes_;
  int64_t shared_bytes_ = 0;
  int64_t thread_bytes_ = 0;
  Region arena_;
  Region scratch_;
};

}  // namespace burro::cpu
