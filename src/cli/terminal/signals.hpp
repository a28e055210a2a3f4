#pragma once

#include <atomic>
#include <functional>

namespace burro::cli {

// A signal that ends the program first removes its unfinished files, a closed pipe ends it
// quietly, and the file size limit becomes an ordinary write error.
void handle_signals();

// From now on Ctrl-C sets the returned flag, and interrupts a read, instead of ending the program.
std::atomic<bool>& catch_interrupts();

// While it lives, the first SIGINT or SIGTERM calls `stop`, which must be safe in a signal handler,
// and a second ends the program. A closed pipe is only a write error.
class StopOnSignal {
 public:
  explicit StopOnSignal(std::function<void()> stop);
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal();

 private:
  std::function<void()> stop_;
};

}  // namespace burro::cli
