#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "backends/gpu/matrix.hpp"
#include "graph/passes/placement.hpp"
#include "graph/plan.hpp"

namespace burro::gpu {

// Floats from one row of `width` to the next, so that a kernel can start at any.
constexpr int64_t stride_for(int64_t width) {
  return round_up(width, buffer_alignment / sizeof(float));
}

// Some consecutive rows of a node's ragged axis.
struct Rows {
  int64_t first;
  int64_t count;
};

// What an op keeps between its kernels.
enum class Temporary { inner, results, lists };
using TemporaryBytes = std::array<int64_t, 3>;

// Where a device keeps the values that it makes or is sent.
struct ValueLayout {
  ValueLayout(const Graph& graph, const std::vector<Excursion>& excursions, int64_t batch_rows);

  std::map<ValueId, int64_t> capacities;  // in rows; those of the head wrap around
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

int64_t page_bytes_of(const CacheShape& shape);

// A plan's memory on a device. Weights and caches are made when they are first asked for.
class Workspace {
 public:
  struct Sizes {
    int64_t batch_rows;
    int64_t pages;
    int64_t window_pages;
    TemporaryBytes temporaries;
  };

  Workspace(Device& device, ThreadTeam& team, const Graph& graph,
            const std::vector<Excursion>& excursions, const Sizes& sizes);

  Device& device() const { return device_; }
  const Graph& graph() const { return graph_; }

  // Empty for no_value, as is `vector`.
  Stretch value(ValueId id, const Rows& rows) const;
  uint stride(ValueId id) const { return stride_for(graph_.width(id)); }

  Stretch temporary(Temporary which) const { return temporaries_[static_cast<int>(which)].whole(); }
  const Matrix& matrix(ValueId id);
  Stretch vector(ValueId id);
  Stretch cache(CacheId id);

  // The batch has been checked against the plan's limits.
  void describe(std::span<const SequenceStep> batch);
  int64_t row_count(int64_t axis) const;
  Stretch batch_rows(int64_t axis) const;
  Stretch page_tables() const { return description_.whole(); }

  void copy_page(StateKind kind, StateId source, StateId target) const;

 private:
  Device& device_;
  ThreadTeam& team_;
  const Graph& graph_;
  Sizes sizes_;
  ValueLayout layout_;
  Buffer arena_;
  std::vector<Buffer> temporaries_;
  std::map<ValueId, Matrix> matrices_;
  std::map<ValueId, Buffer> vectors_;
  std::map<CacheId, Buffer> caches_;

  // The token rows, the wanted rows and the page tables, as parameters.inc says.
  std::vector<uint> words_;
  Buffer description_;
  int64_t token_count_ = 0;
  int64_t wanted_count_ = 0;
};

}  // namespace burro::gpu
