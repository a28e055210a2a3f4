#pragma once

#include <cstdint>

namespace burro {

// Finds the fewest threads that decode as fast as all, by timing a model's own steps with fewer and
// fewer. It begins again when the context has doubled, since attention then needs more arithmetic.
class BusSearch {
 public:
  explicit BusSearch(int most_threads) : most_threads_(most_threads), trying_(most_threads) {}

  // For the next step.
  int threads() const { return trying_ > 0 ? trying_ : enough_; }

  // Of a step of one token at `position`.
  void record(int threads, int64_t position, double seconds);

 private:
  void judge_trial();

  int most_threads_;
  int trying_;  // 0 at the end
  int enough_ = most_threads_;
  int depth_class_ = 0;
  int timed_steps_ = 0;
  double trial_seconds_ = 0;  // the least
  double full_seconds_ = 0;   // the same with all threads
};

}  // namespace burro
