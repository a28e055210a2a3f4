#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/governor/governor.hpp"
#include "graph/backend.hpp"
#include "platform/thread_team.hpp"

namespace burro {

// What a decision acts on. All of it outlives the back end.
struct Controls {
  Governor& governor;
  ThreadTeam& team;
  std::span<const int> efficiency_cpus;
  std::function<void(int prefill, int decode)> set_threads;

  // Sets the team, and returns the placement that the calling thread should take.
  Placement follow(const Decision& decision) const;
};

// A back end whose plans ask the governor before each run, and rest as it says.
std::unique_ptr<Backend> governed(std::unique_ptr<Backend> backend, const Controls& controls);

}  // namespace burro
