#include "engine/governor/bus_search.hpp"

#include <algorithm>
#include <bit>

namespace burro {
namespace {

constexpr int steps_in_a_trial = 8;
constexpr double tolerated_slowdown = 1.08;
constexpr uint64_t shallow_positions = 1024;

}  // namespace

void BusSearch::record(int threads, int64_t position, double seconds) {
  const auto depth_class = static_cast<int>(std::bit_width(position / shallow_positions));
  if (depth_class != depth_class_) {
    *this = BusSearch(most_threads_);
    depth_class_ = depth_class;
  }
  if (threads != trying_) {
    return;
  }
  trial_seconds_ = timed_steps_ == 0 ? seconds : std::min(trial_seconds_, seconds);
  if (++timed_steps_ == steps_in_a_trial) {
    judge_trial();
  }
}

void BusSearch::judge_trial() {
  full_seconds_ = trying_ == most_threads_ ? trial_seconds_ : full_seconds_;
  const bool is_enough = trial_seconds_ <= tolerated_slowdown * full_seconds_;
  enough_ = is_enough ? trying_ : enough_;
  trying_ = is_enough ? trying_ * 3 / 4 : 0;
  timed_steps_ = 0;
}

}  // namespace burro
