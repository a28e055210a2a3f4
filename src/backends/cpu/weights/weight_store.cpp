#include "backends/cpu/weights/weight_store.hpp"

#include <algorithm>

#include "backends/cpu/kernels.hpp"
#include "base/arithmetic.hpp"
#include "base/progress.hpp"

namespace burro::cpu {
namespace {

// So that no run waits for the disk. The rows leave this process's memory again.
void touch_every_page(const Weight& table) {
  constexpr int64_t stretch_bytes = int64_t{8} << 20;
  constexpr size_t page_bytes = 4096;
  const int64_t stretch_rows = divide_rounding_up(stretch_bytes, table.row_bytes());
  std::vector<std::byte> scratch;
  for (int64_t first = 0; first < table.rows(); first += stretch_rows) {
    const int64_t count = std::min(stretch_rows, table.rows() - first);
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
  return request({weight, up_weight, PackedMatrix::Order::panels}, parts);
}

const PackedMatrix& WeightStore::column_matrix(const Graph& graph, ValueId weight) {
  return request({weight, no_value, PackedMatrix::Order::columns}, {graph.constant(weight)});
}

const PackedMatrix& WeightStore::request(const Key& key, const std::vector<Weight>& parts) {
  const auto entry = matrices_.try_emplace(key, parts, std::get<PackedMatrix::Order>(key)).first;
  if (std::ranges::count(requests_, &entry->second) == 0) {
    requests_.push_back(&entry->second);
  }
  return entry->second;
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

std::vector<const PackedMatrix*> WeightStore::take_requests() {
  return std::exchange(requests_, {});
}

int64_t WeightStore::bytes() const {
  int64_t total = 0;
  for (const auto& [key, matrix] : matrices_) {
    total += matrix.bytes();
  }
  return total;
}

int64_t WeightStore::expert_bytes() const {
  int64_t total = 0;
  for (const auto& [key, matrix] : matrices_) {
    total += matrix.experts() > 1 ? matrix.bytes() : 0;
  }
  return total;
}

void WeightStore::load(ThreadTeam& team, const std::optional<MappedWeights>& mapped) {
  memory_ = Region(bytes());
  int64_t offset = 0;
  for (auto& [key, matrix] : matrices_) {
    matrix.place(memory_.data() + offset);
    offset += matrix.bytes();
  }
  if (mapped && !matrices_.empty()) {
    pager_.emplace(memory_, slabs(), *mapped, team);
  } else {
    repack_all(team);
  }
  for (const auto& [id, weight] : tables_) {
    if (pager() == nullptr) {
      touch_every_page(weight);
    }
  }
}

void WeightStore::repack_all(ThreadTeam& team) const {
  Progress progress("loading", bytes(), Progress::Unit::bytes);
  for (const auto& [key, matrix] : matrices_) {
    matrix.repack(0, matrix.experts(), matrix.memory(0).data(), team);
    progress.advance(matrix.bytes());
  }
}

std::vector<Slab> WeightStore::slabs() const {
  std::vector<Slab> all;
  for (const auto& [key, matrix] : matrices_) {
    for (int64_t expert = 0; expert < matrix.experts(); ++expert) {
      all.push_back({&matrix, expert});
    }
  }
  return all;
}

}  // namespace burro::cpu
