#pragma once

#include <optional>
#include <vector>

#include "backends/gpu/workspace.hpp"
#include "graph/backend.hpp"

namespace burro::gpu {

struct OffloadOptions {
  // The last so many, of which the head is one. By default as many as fit.
  std::optional<int64_t> layers;
  bool keeps_experts_on_cpu = false;
};

// What a device takes of an arranged graph.
struct Share {
  int layers = 0;
  int all_layers = 0;
  std::vector<Excursion> excursions;
  Workspace::Sizes sizes{};
  int64_t weight_bytes = 0;
  int64_t working_bytes = 0;
  std::array<int64_t, state_kinds> piece_bytes{};
};

// The most layers, up to `most_layers`, that fit in `room` beside a useful context. What is left
// goes to pages, up to what the plan asks for.
Share choose_share(const Graph& graph, const PlanOptions& plan, const OffloadOptions& options,
                   const DeviceTraits& device, int64_t room, int64_t most_layers);

}  // namespace burro::gpu
