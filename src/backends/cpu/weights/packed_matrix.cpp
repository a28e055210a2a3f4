#include "backends/cpu/weights/packed_matrix.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/weights/repack.hpp"
#include "base/arithmetic.hpp"

namespace burro::cpu {
namespace {

// Streams start at different places in a 4 KiB page, so that they use different cache sets.
constexpr int64_t cache_way_bytes = 4096;
constexpr int64_t stream_stagger = cache_way_bytes / bundle_panels;

// How much of a weight is in memory twice while it loads.
constexpr int64_t stretch_bytes = int64_t{8} << 20;

int64_t bytes_by_column(ElementType type, int64_t rows, int64_t columns) {
  return round_up(column_layout(type, rows, columns).bytes(), cache_way_bytes);
}

}  // namespace

PackedMatrix::PackedMatrix(std::vector<Weight> parts, Order order)
    : parts_(std::move(parts)),
      order_(order),
      experts_(parts_.front().shape().size() == 3 ? parts_.front().shape().front() : 1),
      rows_(parts_.front().rows() / experts_),
      panel_bytes_(panel_bytes(type(), columns())),
      stream_panels_(divide_rounding_up(rows(), panel_rows * streams_per_part())),
      stream_stride_(round_up(stream_panels_ * panel_bytes_, cache_way_bytes) + stream_stagger),
      expert_bytes_(order == Order::panels ? bundle_panels * stream_stride_
                                           : bytes_by_column(type(), rows_, columns())) {}

int PackedMatrix::streams_per_part() const {
  return bundle_panels / static_cast<int>(parts_.size());
}

int64_t PackedMatrix::first_row(int64_t bundle, int stream) const {
  return (stream * stream_panels_ + bundle) * panel_rows;
}

std::span<std::byte> PackedMatrix::memory(int64_t expert) const {
  return {memory_ + expert * expert_bytes(), static_cast<size_t>(expert_bytes())};
}

void PackedMatrix::repack(int64_t first_expert, int64_t count, std::byte* output,
                          ThreadTeam& team) const {
  if (order_ == Order::columns) {
    repack_by_column(output, team);
    return;
  }
  const int64_t matrix_panels = divide_rounding_up(rows_, panel_rows);
  const int64_t end = (first_expert + count) * matrix_panels;
  const int64_t stretch_panels = divide_rounding_up(stretch_bytes, panel_bytes_);
  std::vector<std::vector<std::byte>> scratch(team.size());
  for (int part = 0; part < std::ssize(parts_); ++part) {
    const Weight& weight = parts_[part];
    for (int64_t first = first_expert * matrix_panels; first < end; first += stretch_panels) {
      const int64_t panels = std::min(stretch_panels, end - first);
      team.for_each(panels, [&](int64_t index, int thread) {
        const int64_t row = source_row(first + index);
        const int64_t row_count = source_row(first + index + 1) - row;
        std::byte* matrix = output + (row / rows_ - first_expert) * expert_bytes();
        repack_panel(type(), columns(), weight.read_rows(row, row_count, scratch[thread]),
                     matrix + panel_offset(part, row % rows_));
      });
      weight.release_rows(source_row(first), source_row(first + panels) - source_row(first));
    }
    // The system maps a file's pages in batches, and may have brought released ones back.
    weight.release_rows(0, weight.rows());
  }
}

// A task takes all the bands that share lines.
void PackedMatrix::repack_by_column(std::byte* output, ThreadTeam& team) const {
  constexpr int64_t task_rows = 8 * band_rows;
  const Weight& weight = parts_.front();
  const ColumnLayout layout = column_layout(type(), rows_, columns());
  std::vector<std::vector<std::byte>> scratch(team.size());
  team.for_each(divide_rounding_up(rows_, task_rows), [&](int64_t task, int thread) {
    for (int64_t row = task * task_rows; row < std::min(rows_, (task + 1) * task_rows);
         row += band_rows) {
      const int64_t count = std::min<int64_t>(band_rows, rows_ - row);
      repack_band(type(), columns(), weight.read_rows(row, count, scratch[thread]),
                  {layout, row / band_rows, output});
      weight.release_rows(row, count);
    }
  });
  weight.release_rows(0, rows_);
}

std::vector<std::byte> PackedMatrix::first_panel() const {
  const Weight& weight = parts_.front();
  std::vector<std::byte> scratch;
  std::vector<std::byte> panel(panel_bytes_);
  const std::span<const std::byte> rows = weight.read_rows(0, source_row(1), scratch);
  if (order_ == Order::columns) {
    panel.resize(bytes_by_column(type(), band_rows, columns()));
    repack_band(type(), columns(), rows,
                {column_layout(type(), band_rows, columns()), 0, panel.data()});
  } else {
    repack_panel(type(), columns(), rows, panel.data());
  }
  weight.release_rows(0, weight.rows());
  return panel;
}

int64_t PackedMatrix::panel_offset(int part, int64_t row) const {
  const int64_t panel = row / panel_rows;
  const int64_t stream = part * streams_per_part() + panel / stream_panels_;
  return stream * stream_stride_ + panel % stream_panels_ * panel_bytes_;
}

// Panels and rows are both counted through the whole stack.
int64_t PackedMatrix::source_row(int64_t panel) const {
  const int64_t matrix_panels = divide_rounding_up(rows_, panel_rows);
  return panel / matrix_panels * rows_ + panel % matrix_panels * panel_rows;
}

}  // namespace burro::cpu
