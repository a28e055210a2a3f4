#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace burro {

// Where and how often progress is shown.
struct ProgressOutput {
  int descriptor = STDERR_FILENO;
  std::chrono::milliseconds bar_delay{500};      // a shorter job shows nothing on a terminal
  std::chrono::milliseconds line_delay{10'000};  // and elsewhere
  std::chrono::milliseconds redraw_interval{100};
};

// Shows how far a long job has come: a bar that is redrawn in place on a terminal, and a plain
// line for each fifth of the job elsewhere. For use by one thread at a time.
class Progress {
 public:
  enum class Unit { bytes, items };

  // `done` is what an earlier run finished; it does not count towards the rate.
  Progress(std::string_view label, int64_t total, Unit unit, int64_t done = 0,
           const ProgressOutput& output = {});
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Erases the bar, so that the next message takes its place.
  ~Progress();

  void advance(int64_t amount = 1);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_due(Clock::time_point now) const;
  std::string figures(Clock::time_point now) const;
  double fraction() const;
  int step() const;
  void show(Clock::time_point now);

  std::string label_;
  int64_t total_;
  Unit unit_;
  int64_t done_at_start_;
  int64_t done_;
  ProgressOutput output_;
  bool on_terminal_;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point shown_at_;
  int shown_step_ = -1;  // negative until something was shown
};

}  // namespace burro
