#include "backends/cpu/ceilings.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/cpu/instruction_set.hpp"
#include "backends/cpu/kernels.hpp"
#include "base/stopwatch.hpp"
#include "platform/region.hpp"

namespace burro::cpu {
namespace {

constexpr int attempts = 8;

// Small enough pieces that cores of different speeds finish together.
constexpr int64_t tasks_per_thread = 32;
constexpr int64_t product_rounds = 50'000;

// An odd number of these keeps streams in different cache sets.
constexpr int64_t stream_unit = 1024;

// `task` returns how much it has done.
double best_rate(ThreadTeam& team, FunctionRef<int64_t(int64_t index)> task) {
  double best = 0;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    std::atomic<int64_t> done = 0;
    const Stopwatch stopwatch;
    team.for_each(tasks_per_thread * team.size(),
                  [&](int64_t index, int /*thread*/) { done += task(index); });
    best = std::max(best, static_cast<double>(done) / stopwatch.seconds());
  }
  return best;
}

double bandwidth(ThreadTeam& team, const Kernels& kernels, int64_t bytes) {
  const int64_t tasks = tasks_per_thread * team.size();
  const int64_t stream_bytes = (bytes / tasks / bundle_panels / stream_unit | 1) * stream_unit;
  const int64_t task_bytes = bundle_panels * stream_bytes;
  const Region memory(tasks * task_bytes);
  team.for_each(tasks, [&](int64_t index, int /*thread*/) {
    std::memset(memory.data() + index * task_bytes, 1, task_bytes);
  });
  double best = 0;
  for (const int64_t prefetch_bytes : {256, 768, 2048}) {
    const auto read = [&](int64_t index) {
      kernels.read_streams(memory.data() + index * task_bytes, stream_bytes, prefetch_bytes);
      return task_bytes;
    };
    best = std::max(best, best_rate(team, read));
  }
  return best;
}

}  // namespace

Ceilings measure_ceilings(ThreadTeam& team, std::string_view instruction_set,
                          int64_t memory_bytes) {
  const Kernels& kernels = kernels_for(instruction_set);
  const auto product_rate = [&](int64_t (*repeat)(int64_t rounds)) {
    return best_rate(team, [repeat](int64_t /*index*/) { return repeat(product_rounds); });
  };
  return {
      .bytes = bandwidth(team, kernels, std::min(uncached_bytes, memory_bytes / 4 * 3)),
      .float_products = product_rate(kernels.repeat_float_products),
      .integer_products = product_rate(kernels.repeat_integer_products),
  };
}

}  // namespace burro::cpu
