#include "backends/cpu/profiler.hpp"

#include <algorithm>
#include <string>

#include "base/stopwatch.hpp"

namespace burro::cpu {

Profiler::Profiler(const Graph& graph, std::span<const StepPointer> steps) : steps_(steps) {
  for (size_t node = 0; node < steps.size(); ++node) {
    const std::string name = std::string(name_of(graph.nodes[node].op)) + steps[node]->details();
    entry_of_node_.push_back(std::ranges::find(profile_, name, &OpProfile::name) -
                             profile_.begin());
    if (entry_of_node_.back() == profile_.size()) {
      profile_.push_back({name});
    }
  }
}

void Profiler::run(size_t node, const Rows& rows) {
  OpProfile& entry = profile_[entry_of_node_[node]];
  const Stopwatch stopwatch;
  steps_[node]->run(rows);
  entry.seconds += stopwatch.seconds();
  entry.work += steps_[node]->work(rows);
  ++entry.calls;
}

}  // namespace burro::cpu
