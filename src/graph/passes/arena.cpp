#include "graph/passes/arena.hpp"

#include <algorithm>
#include <map>

namespace burro {
namespace {

struct Tenant {
  int64_t bytes;
  size_t last_node;
};

using Tenants = std::map<int64_t, Tenant>;  // by offset

std::vector<size_t> last_uses(const Graph& graph, size_t first_repeated) {
  std::vector<size_t> last(graph.values.size());
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    std::vector<ValueId> touched = inputs_of(node.op);
    touched.insert(touched.end(), node.outputs.begin(), node.outputs.end());
    for (const ValueId id : touched) {
      last[id] = index < first_repeated ? index : graph.nodes.size();
    }
  }
  if (graph.output != no_value) {
    last[graph.output] = graph.nodes.size();
  }
  return last;
}

int64_t first_gap(const Tenants& tenants, int64_t bytes) {
  int64_t gap = 0;
  for (const auto& [offset, tenant] : tenants) {
    if (offset - gap >= bytes) {
      break;
    }
    gap = offset + tenant.bytes;
  }
  return gap;
}

}  // namespace

ArenaLayout plan_arena(const Graph& graph, FunctionRef<int64_t(ValueId)> bytes_of,
                       size_t first_repeated) {
  const std::vector<size_t> last = last_uses(graph, first_repeated);
  ArenaLayout layout{std::vector<int64_t>(graph.values.size())};
  Tenants tenants;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    std::erase_if(tenants, [&](const auto& entry) { return entry.second.last_node < index; });
    for (const ValueId output : graph.nodes[index].outputs) {
      const int64_t bytes = bytes_of(output);
      const int64_t offset = first_gap(tenants, bytes);
      tenants[offset] = {bytes, last[output]};
      layout.offsets[output] = offset;
      layout.bytes = std::max(layout.bytes, offset + bytes);
    }
  }
  return layout;
}

}  // namespace burro
