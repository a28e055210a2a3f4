#include "graph/generic/tasks.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace burro::generic {
namespace {

constexpr int64_t task_elements = 16384;

}  // namespace

Tasks in_ranges(int64_t items, int64_t elements_each,
                std::function<void(int64_t first, int64_t count)> run) {
  const int64_t each = divide_rounding_up(task_elements, std::max<int64_t>(elements_each, 1));
  return {divide_rounding_up(items, each), [=, run = std::move(run)](int64_t task, int /*thread*/) {
            run(task * each, std::min(each, items - task * each));
          }};
}

}  // namespace burro::generic
