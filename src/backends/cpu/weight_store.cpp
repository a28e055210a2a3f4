#include "backends/cpu/weight_store.hpp"

#include "backends/cpu/kernels.hpp"
#include "base/progress.hpp"

namespace burro::cpu {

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
}

}  // namespace burro::cpu
