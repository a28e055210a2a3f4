#include "backends/cpu/weight_store.hpp"

#include <algorithm>

#include "backends/cpu/kernels.hpp"
#include "base/arithmetic.hpp"
#include "base/progress.hpp"

namespace burro::cpu {
namespace {

// So that no run waits for the disk. The rows leave this process's memory again.
void touch_every_page(const Weight& table) {
  constexpr int64_t slab_bytes = int64_t{8} << 20;
  constexpr size_t page_bytes = 4096;
  const int64_t slab_rows = divide_rounding_up(slab_bytes, table.row_bytes());
  std::vector<std::byte> scratch;
  for (int64_t first = 0; first < table.rows(); first += slab_rows) {
    const int64_t count = std::min(slab_rows, table.rows() - first);
    const std::span<const volatile std::byte> bytes = table.read_rows(first, count, scratch);
    for (size_t offset = 0; offset < bytes.size(); offset += page_bytes) {
      [[maybe_unused]] const std::byte touched = bytes[offset];
    }
    table.release_rows(first, count);
  }
}

}  // namespace

const PackedMatrix& WeightStore::matrix(const Graph& graph, ValueId weight, ValueId up_weight) {
  std::vector<Weight> parts{graph.constant(weight)};
  if (up_weight != no_value) {
    parts.push_back(graph.constant(up_weight));
  }
  return matrices_.try_emplace({weight, up_weight}, std::move(parts)).first->second;
}

const float* WeightStore::vector(const Graph& graph, ValueId id) {
  if (id == no_value) {
    return nullptr;
  }
  std::vector<float>& floats = vectors_[id];
  if (floats.empty()) {
    const Weight& weight = graph.constant(id);
    floats = weight.to_floats();
    floats.resize(floats.size() + scan_columns);
    weight.release_rows(0, weight.rows());
  }
  return floats.data();
}

const Weight& WeightStore::table(const Graph& graph, ValueId id) {
  return tables_.try_emplace(id, graph.constant(id)).first->second;
}

int64_t WeightStore::bytes() const {
  int64_t total = 0;
  for (const auto& [key, matrix] : matrices_) {
    total += matrix.bytes();
  }
  return total;
}

void WeightStore::load(ThreadTeam& team) {
  memory_ = Region(bytes());
  Progress progress("loading", bytes(), Progress::Unit::bytes);
  int64_t offset = 0;
  for (auto& [key, matrix] : matrices_) {
    matrix.load(memory_.data() + offset, team);
    offset += matrix.bytes();
    progress.advance(matrix.bytes());
  }
  for (const auto& [id, weight] : tables_) {
    touch_every_page(weight);
  }
}

}  // namespace burro::cpu
