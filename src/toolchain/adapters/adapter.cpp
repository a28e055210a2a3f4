#include "toolchain/adapters/adapter.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/passes/adapters.hpp"
#include "tensor/views.hpp"

namespace burro {

int64_t Adapter::bytes() const {
  int64_t total = 0;
  for (const auto& [name, change] : changes) {
    total += change.down.bytes() + change.up.bytes();
  }
  return total;
}

void apply_adapters(const GgufModel& model, std::span<const Adapter> adapters, Graph& graph) {
  const std::map<ValueId, WeightSource> weights = product_weights(model, graph);
  AdapterTerms terms;
  std::vector<float> scales;
  for (const Adapter& adapter : adapters) {
    for (const auto& [id, source] : weights) {
      if (const auto found = adapter.changes.find(source.tensor); found != adapter.changes.end()) {
        terms[id].push_back({static_cast<int>(scales.size()), found->second.down,
                             reordered(found->second.up, source.rows)});
      }
    }
    scales.push_back(adapter.scale);
  }
  add_adapters(graph, terms, scales);
}

Hash fingerprint_of(std::span<const Adapter> adapters) {
  Hash hash;
  std::vector<std::byte> scratch;
  for (const Adapter& adapter : adapters) {
    hash = hash.then(bytes_of(adapter.scale));
    for (const auto& [name, change] : adapter.changes) {
      hash = hash.then(name).then(change.down.read_rows(0, change.down.rows(), scratch));
      hash = hash.then(change.up.read_rows(0, change.up.rows(), scratch));
    }
  }
  return hash;
}

std::map<ValueId, WeightSource> product_weights(const GgufModel& model, const Graph& graph) {
  std::map<ValueId, WeightSource> weights;
  for (const Node& node : graph.nodes) {
    if (const auto* product = std::get_if<ops::MatMul>(&node.op)) {
      if (std::optional<WeightSource> source = model.trace(graph.constant(product->weight))) {
        weights.emplace(product->weight, std::move(*source));
      }
    }
  }
  return weights;
}

Weight scaled_copy(const Weight& weight, float factor) {
  std::vector<float> values = weight.to_floats();
  for (float& value : values) {
    value *= factor;
    if (!std::isfinite(value)) {
      fail("tensor {} has values that are not finite", weight.name());
    }
  }
  return Weight::from_floats(weight.name(), weight.shape(), values);
}

void check_shapes(const LowRank& change, int64_t rows, int64_t columns, std::string_view name) {
  const int64_t rank = change.up.columns();
  if (rank == 0 || change.down.shape() != Shape{rank, columns} ||
      change.up.shape() != Shape{rows, rank}) {
    fail("it is for another model: {} is {} here, but the adapter has {} times {}", name,
         to_string({rows, columns}), to_string(change.up.shape()), to_string(change.down.shape()));
  }
}

}  // namespace burro
