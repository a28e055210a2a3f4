#include "backends/cpu/packed_matrix.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/panel_layout.hpp"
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
      panel_bytes_(panel_bytes(type(), columns())),
      stream_panels_(divide_rounding_up(rows(), panel_rows * streams_per_part())),
      stream_stride_(round_up(stream_panels_ * panel_bytes_, cache_way_bytes) + stream_stagger) {}

int64_t PackedMatrix::bytes() const {
  return bundle_panels * stream_stride_;
}

int PackedMatrix::streams_per_part() const {
  return bundle_panels / static_cast<int>(parts_.size());
}

int64_t PackedMatrix::first_row(int64_t bundle, int stream) const {
  return (stream * stream_panels_ + bundle) * panel_rows;
}

void PackedMatrix::load(std::byte* memory, ThreadTeam& team) {
  memory_ = memory;
  const int64_t slab_rows = divide_rounding_up(slab_bytes, panel_bytes_) * panel_rows;
  for (int part = 0; part < std::ssize(parts_); ++part) {
    for (int64_t first = 0; first < rows(); first += slab_rows) {
      load_rows(part, first, std::min(rows(), first + slab_rows), team);
    }
    // The system maps a file's pages in batches, and may have brought released ones back.
    parts_[part].release_rows(0, rows());
  }
}

int64_t PackedMatrix::panel_offset(int part, int64_t row) const {
  const int64_t panel = row / panel_rows;
  const int64_t stream = part * streams_per_part() + panel / stream_panels_;
  return stream * stream_stride_ + panel % stream_panels_ * panel_bytes_;
}

void PackedMatrix::load_rows(int part, int64_t first_row, int64_t end_row, ThreadTeam& team) {
  const Weight& weight = parts_[part];
  std::vector<std::vector<std::byte>> scratch(team.size());
  team.for_each(divide_rounding_up(end_row - first_row, panel_rows),
                [&](int64_t panel, int thread) {
                  const int64_t row = first_row + panel * panel_rows;
                  const int64_t count = std::min<int64_t>(panel_rows, end_row - row);
                  repack_panel(type(), columns(), weight.read_rows(row, count, scratch[thread]),
                               memory_ + panel_offset(part, row));
                });
  weight.release_rows(first_row, end_row - first_row);
}

}  // namespace burro::cpu
