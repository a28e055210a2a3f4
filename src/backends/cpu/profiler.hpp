#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "backends/cpu/steps/step.hpp"
#include "graph/profile.hpp"

namespace burro::cpu {

// Runs a plan's steps and adds up what they cost.
class Profiler {
 public:
  Profiler(const Graph& graph, std::span<const StepPointer> steps);

  void run(size_t node, const Rows& rows);

  const Profile& profile() const { return profile_; }

 private:
  std::span<const StepPointer> steps_;
  std::vector<size_t> entry_of_node_;
  Profile profile_;
};

}  // namespace burro::cpu
