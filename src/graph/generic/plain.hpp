#pragma once

#include <vector>

#include "graph/generic/ops.hpp"
#include "graph/generic/tasks.hpp"

// The seven basic ops, for every type. They fold constants, run whatever has no tuned kernel, and
// are the oracle for what has.
namespace burro::generic {

Tasks plain_tasks(const TensorOp::Kind& kind, const std::vector<Bound>& operands,
                  const Bound& result);

}  // namespace burro::generic
