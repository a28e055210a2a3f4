#include "cluster/split.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "graph/passes/placement.hpp"

namespace burro::cluster {
namespace {

// The head works for every token of an answer but for none of a prompt, so where memory allows, it
// counts half.
constexpr double usual_head_weight = 0.5;
constexpr double roomy_share = 0.5;

// Entry i is for all nodes before node i.
std::vector<double> bytes_before(const Graph& graph) {
  std::vector<double> totals{0};
  for (const Node& node : graph.nodes) {
    totals.push_back(totals.back());
    for (const ValueId id : matrices_of(node)) {
      totals.back() += static_cast<double>(graph.constant(id).bytes());
    }
  }
  return totals;
}

}  // namespace

double prompt_work(const Graph& graph, size_t begin, size_t end) {
  double products = 0;
  for (const Node& node : std::span(graph.nodes).subspan(begin, end - begin)) {
    for (const ValueId id : matrices_of(node)) {
      products += graph.axis_of(node) == token_axis ? element_count(graph.values[id].shape) : 0;
    }
  }
  return products;
}

Cuts choose_cuts(const Graph& graph, std::span<const int64_t> rooms) {
  const std::vector<size_t> candidates = good_cuts(graph);
  if (candidates.size() + 1 < rooms.size()) {
    fail("this model can be cut into {} stages, not {}", candidates.size() + 1, rooms.size());
  }
  const size_t head = find_head(graph);
  const std::vector<double> before = bytes_before(graph);
  const double all_rooms = std::accumulate(rooms.begin(), rooms.end(), 0.0);
  const bool is_roomy = before.back() < roomy_share * all_rooms;
  const double head_bytes = (before.back() - before[head]) * (is_roomy ? usual_head_weight : 1);
  Cuts cuts{0};
  double target = -head_bytes;
  auto first = candidates.begin();
  for (size_t rank = 0; rank + 1 < rooms.size(); ++rank) {
    target += (before[head] + head_bytes) * static_cast<double>(rooms[rank]) / all_rooms;
    const auto end = candidates.end() - static_cast<int64_t>(rooms.size() - rank - 2);
    const auto distance = [&](size_t cut) { return std::abs(before[cut] - target); };
    first = std::ranges::min_element(first, end, {}, distance);
    cuts.push_back(*first++);
  }
  cuts.push_back(head);
  return cuts;
}

}  // namespace burro::cluster
