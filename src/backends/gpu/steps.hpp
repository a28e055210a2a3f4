#pragma once

#include <functional>

#include "backends/gpu/workspace.hpp"
#include "base/hash.hpp"

// From nodes to launches of kernels.
namespace burro::gpu {

using Step = std::function<void(const Rows& rows)>;

// Whether there are kernels for the op, with these settings and types.
bool can_run(const Graph& graph, const Node& node);

TemporaryBytes temporary_bytes(const Graph& graph, const Node& node, int64_t batch_rows);

// Loads the node's weights. The workspace and the node outlive the step.
Step make_step(Workspace& workspace, const Node& node);

// The parts of `make_step` that are in products.cpp.
Step make_step(Workspace& workspace, const Node& node, const ops::Linear& op);
Step make_step(Workspace& workspace, const Node& node, const ops::Experts& op);

// A norm whose operands are given at each run.
std::function<void(Stretch input, Stretch output, int64_t rows)> bind_norm(Workspace& workspace,
                                                                           const ops::Norm& norm,
                                                                           int64_t width);

inline int64_t groups_for(int64_t threads) {
  return divide_rounding_up(threads, group_threads);
}

}  // namespace burro::gpu
