#include "platform/event.hpp"

#include <chrono>
#include <thread>

namespace burro {
namespace {

// Long enough to bridge the sampling between two tokens.
constexpr std::chrono::microseconds spin_time(500);
constexpr int spins_between_yields = 256;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

bool spin_briefly(FunctionRef<bool()> condition) {
  for (int spin = 0; spin < spins_between_yields; ++spin) {
    if (condition()) {
      return true;
    }
    relax();
  }
  return false;
}

bool spin_until(FunctionRef<bool()> condition) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  while (std::chrono::steady_clock::now() < deadline) {
    // With more threads than cores, the one that is awaited may need this core.
    std::this_thread::yield();
    if (spin_briefly(condition)) {
      return true;
    }
  }
  return false;
}

}  // namespace

void Event::wait_until(FunctionRef<bool()> condition) {
  if (spin_briefly(condition) ||
      (spins_.load(std::memory_order_relaxed) && spin_until(condition))) {
    return;
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  wake_.wait(lock, condition);
  --sleepers_;
}

void Event::notify() {
  if (sleepers_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
}

}  // namespace burro
