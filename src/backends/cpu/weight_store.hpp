#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "backends/cpu/packed_matrix.hpp"
#include "graph/graph.hpp"
#include "platform/region.hpp"

namespace burro::cpu {

// A plan's constants, each held once however many steps use it. Steps ask for what they need, and
// matrices are read only by `load`, after the total is known to fit.
class WeightStore {
 public:
  const PackedMatrix& matrix(const Graph& graph, ValueId weight, ValueId up_weight = no_value);

  // Floats, followed by zeros for kernels to run into. Null for no_value.
  const float* vector(const Graph& graph, ValueId id);

  // A table that is read where it lies. `load` only brings it into the system's file cache.
  const Weight& table(const Graph& graph, ValueId id);

  int64_t bytes() const;
  void load(ThreadTeam& team);

 private:
  std::map<std::pair<ValueId, ValueId>, PackedMatrix> matrices_;
  std::map<ValueId, std::vector<float>> vectors_;
  std::map<ValueId, Weight> tables_;
  Region memory_;
};

}  // namespace burro::cpu
