#include "backends/cpu/packed_matrix.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/repack.hpp"
#include "base/arithmetic.hpp"

namespace burro::cpu {
namespace {

// Streams start at different places in a 4 KiB page, so that they use different cache sets.
constexpr int64_t cache_way_bytes = 4096;
constexpr int64_t stream_stagger = cache_way_bytes / bundle_panels;

// How much of a weight is in memory twice while it loads.
constexpr int64_t slab_bytes = int64_t{8} << 20;

}  // namespace

PackedMatrix::PackedMatrix(std::vector<Weight> parts)
    : parts_(std::move(parts)),
      experts_(parts_.front().shape().size() == 3 ? parts_.front().shape().front() : 1),
      rows_(parts_.front().rows() / experts_),
      panel_bytes_(panel_bytes(type(), columns())),
      stream_panels_(divide_rounding_up(rows(), panel_rows * streams_per_part())),
      stream_stride_(round_up(stream_panels_ * panel_bytes_, cache_way_bytes) + stream_stagger) {}

int64_t PackedMatrix::bytes() const {
  return experts_ * bundle_panels * stream_stride_;
}

int PackedMatrix::streams_per_part() const {
  return bundle_panels / static_cast<int>(parts_.size());
}

int64_t PackedMatrix::first_row(int64_t bundle, int stream) const {
  return (stream * stream_panels_ + bundle) * panel_rows;
}

void PackedMatrix::load(std::byte* memory, ThreadTeam& team) {
  memory_ = memory;
  const int64_t panels = experts_ * divide_rounding_up(rows_, panel_rows);
  const int64_t slab_panels = divide_rounding_up(slab_bytes, panel_bytes_);
  for (int part = 0; part < std::ssize(parts_); ++part) {
    for (int64_t first = 0; first < panels; first += slab_panels) {
      load_panels(part, first, std::min(panels, first + slab_panels), team);
    }
    // The system maps a file's pages in batches, and may have brought released ones back.
    parts_[part].release_rows(0, parts_[part].rows());
  }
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

void PackedMatrix::load_panels(int part, int64_t first, int64_t end, ThreadTeam& team) {
  const Weight& weight = parts_[part];
  std::vector<std::vector<std::byte>> scratch(team.size());
  team.for_each(end - first, [&](int64_t index, int thread) {
    const int64_t row = source_row(first + index);
    const int64_t count = source_row(first + index + 1) - row;
    std::byte* matrix = memory_ + row / rows_ * bundle_panels * stream_stride_;
    repack_panel(type(), columns(), weight.read_rows(row, count, scratch[thread]),
                 matrix + panel_offset(part, row % rows_));
  });
  weight.release_rows(source_row(first), source_row(end) - source_row(first));
}

}  // namespace burro::cpu
