#include "backends/cpu/workspace.hpp"

#include <algorithm>

#include "backends/cpu/panel_layout.hpp"
#include "base/arithmetic.hpp"
#include "graph/passes/arena.hpp"

namespace burro::cpu {

int64_t padded_stride(int64_t bytes) {
  return ((divide_rounding_up(bytes, line_bytes) + 1) | 1) * line_bytes;
}

Workspace::Workspace(const Graph& graph, int64_t batch_rows, size_t first_head_node,
                     int64_t head_rows)
    : buffers_(graph.values.size()) {
  for (size_t node = 0; node < graph.nodes.size(); ++node) {
    for (const ValueId id : graph.nodes[node].outputs) {
      Buffer& buffer = buffers_[id];
      buffer.width = graph.width(id);
      buffer.stride = padded_stride(byte_size(graph.values[id].type, buffer.width));
      buffer.capacity = node < first_head_node ? batch_rows : head_rows;
    }
  }
  const auto bytes_of = [this](ValueId id) { return buffers_[id].capacity * buffers_[id].stride; };
  const ArenaLayout layout = plan_arena(graph, bytes_of, first_head_node);
  arena_bytes_ = layout.bytes;
  arena_ = Region(arena_bytes_);
  for (size_t id = 0; id < buffers_.size(); ++id) {
    buffers_[id].data = arena_.data() + layout.offsets[id];
  }
}

void Workspace::need_shared_scratch(int64_t bytes) {
  shared_bytes_ = std::max(shared_bytes_, padded_stride(bytes));
}

void Workspace::need_thread_scratch(int64_t bytes) {
  thread_bytes_ = std::max(thread_bytes_, padded_stride(bytes));
}

int64_t Workspace::bytes(int threads) const {
  return arena_bytes_ + shared_bytes_ + threads * thread_bytes_;
}

void Workspace::allocate_scratch(int threads) {
  scratch_ = Region(shared_bytes_ + threads * thread_bytes_);
}

}  // namespace burro::cpu
