#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/panel_layout.hpp"
#include "platform/thread_team.hpp"
#include "tensor/weight.hpp"

namespace burro::cpu {

// A weight in panels, cut into four equal streams. Bundle i is panel i of every stream, so a thread
// that takes consecutive bundles reads four long sequences. A gate and its up matrix are packed
// together, two streams each, so that a bundle holds the same rows of both.
// A weight with three dimensions is a stack of such matrices, one for each expert.
//
// One matrix may instead lie by column (see column_layout.hpp), and then has no bundles or panels.
class PackedMatrix {
 public:
  enum class Order { panels, columns };

  // One weight, or two of the same type and shape.
  explicit PackedMatrix(std::vector<Weight> parts, Order order = Order::panels);

  ElementType type() const { return parts_.front().type(); }
  int64_t columns() const { return parts_.front().columns(); }
  int64_t rows() const { return rows_; }  // of one matrix in the stack
  int64_t experts() const { return experts_; }
  int64_t expert_bytes() const { return expert_bytes_; }
  int64_t bytes() const { return experts_ * expert_bytes(); }

  int64_t bundle_count() const { return stream_panels_; }
  int streams_per_part() const;
  int64_t stream_stride() const { return stream_stride_; }

  // The first row in a stream's panel of a bundle. It may lie past the last row.
  int64_t first_row(int64_t bundle, int stream) const;

  // Says where the stack lies.
  void place(std::byte* memory) { memory_ = memory; }
  std::span<std::byte> memory(int64_t expert) const;

  // Writes `count` matrices of the stack to `output`, which is zeroed, and lets go of the source's
  // pages on the way.
  void repack(int64_t first_expert, int64_t count, std::byte* output, ThreadTeam& team) const;

  // A sample of the layout, made from the source.
  std::vector<std::byte> first_panel() const;

  const std::byte* bundle(int64_t index, int64_t expert = 0) const {
    return memory_ + expert * expert_bytes() + index * panel_bytes_;
  }
  const std::byte* panel_of_row(int64_t row, int part = 0, int64_t expert = 0) const {
    return memory_ + expert * expert_bytes() + panel_offset(part, row);
  }

 private:
  void repack_by_column(std::byte* output, ThreadTeam& team) const;
  int64_t panel_offset(int part, int64_t row) const;
  int64_t source_row(int64_t panel) const;

  std::vector<Weight> parts_;
  Order order_;
  int64_t experts_;
  int64_t rows_;
  int64_t panel_bytes_;
  int64_t stream_panels_;
  int64_t stream_stride_;
  int64_t expert_bytes_;
  std::byte* memory_ = nullptr;
};

}  // namespace burro::cpu
