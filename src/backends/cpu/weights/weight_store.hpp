#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/cpu/weights/weight_pager.hpp"
#include "graph/graph.hpp"
#include "platform/region.hpp"

namespace burro::cpu {

// A plan's constants, each held once however many steps use it. Steps ask for what they need, and
// matrices are read only by `load`, after the total is known to fit.
class WeightStore {
 public:
  const PackedMatrix& matrix(const Graph& graph, ValueId weight, ValueId up_weight = no_value);

  const PackedMatrix& column_matrix(const Graph& graph, ValueId weight);

  // Floats, followed by zeros for kernels to run into. Null for no_value.
  const float* vector(const Graph& graph, ValueId id);

  // A table that is read where it lies. `load` only brings it into the system's file cache.
  const Weight& table(const Graph& graph, ValueId id);

  // The matrices that were asked for since the last call, each once.
  std::vector<const PackedMatrix*> take_requests();

  int64_t bytes() const;
  int64_t expert_bytes() const;
  void load(ThreadTeam& team, const std::optional<MappedWeights>& mapped);

  // Null unless weights come and go. A step then tells it what it is about to read.
  WeightPager* pager() { return pager_ && !pager_->holds_all() ? &*pager_ : nullptr; }

 private:
  using Key = std::tuple<ValueId, ValueId, PackedMatrix::Order>;

  const PackedMatrix& request(const Key& key, const std::vector<Weight>& parts);
  void repack_all(ThreadTeam& team) const;
  std::vector<Slab> slabs() const;

  std::map<Key, PackedMatrix> matrices_;
  std::map<ValueId, std::vector<float>> vectors_;
  std::map<ValueId, Weight> tables_;
  std::vector<const PackedMatrix*> requests_;
  Region memory_;
  std::optional<WeightPager> pager_;
};

}  // namespace burro::cpu
