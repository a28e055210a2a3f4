#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/function_ref.hpp"

namespace burro {

// Two lines, because some processors fetch them in pairs and Apple's are this long.
constexpr int cache_line_bytes = 128;

// Lets threads wait for a condition on atomics: spinning at first, since the next step of a model
// is microseconds away, and then asleep, so that an idle engine costs nothing.
class Event {
 public:
  void wait_until(FunctionRef<bool()> condition);

  // Without it, a wait sleeps after a microsecond or so.
  void set_spinning(bool spins) { spins_.store(spins, std::memory_order_relaxed); }

  // Call after making a condition true with a sequentially consistent write.
  void notify();

 private:
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> spins_ = true;
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace burro
