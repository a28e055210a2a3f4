#pragma once

#include <vector>

#include "graph/generic/ops.hpp"
#include "graph/generic/tasks.hpp"

namespace burro::generic {

// The plain form of Reduce.
Tasks reduction_tasks(const Reduce& op, const std::vector<Bound>& operands, const Bound& result);

}  // namespace burro::generic
