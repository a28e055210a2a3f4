#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "engine/governor/policy.hpp"
#include "platform/frequency_limits.hpp"

namespace burro {

struct PowerStatus {
  PowerSettings settings;
  Readings readings;
  Decision decision;
  std::string reason;
  bool can_clamp_speed = false;
  bool limits_frequency = false;
};

// Watches the machine, and says how the next step should run. A thread of its own reads the
// sensors, since some take milliseconds; it sleeps while nothing runs and nobody looks. Any thread
// may call.
class Governor {
 public:
  using Clock = std::chrono::steady_clock;

  // `cpus` are those that the process may use.
  Governor(const GovernorOptions& options, const Capacity& capacity, std::vector<int> cpus);
  Governor(const Governor&) = delete;
  Governor& operator=(const Governor&) = delete;
  ~Governor();

  const Capacity& capacity() const { return capacity_; }

  // Fails for a cap that no sensor could check.
  void change(const PowerSettings& settings);

  // With fresh readings.
  PowerStatus status();

  // As the last step was told.
  Decision decision() const;

  // Neither waits nor allocates.
  Decision begin_step(const Workload& workload);
  void end_step();

  // Returns early if the settings change.
  void rest_until(Clock::time_point time);

 private:
  void check_sensors_for(const PowerSettings& settings) const;
  void take_charge_of_frequency();
  void note_interest();
  bool is_needed() const;
  void watch();
  void sample(Sensors& sensors, double seconds);
  void limit_frequency(double share);

  std::filesystem::path root_;
  Capacity capacity_;
  std::vector<int> cpus_;
  std::optional<FrequencyLimits> frequency_;  // only for the watcher

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  PowerStatus status_;
  Conditions conditions_;
  Workload workload_;
  int64_t changes_ = 0;  // of the settings
  Clock::time_point needed_until_;
  bool is_in_a_step_ = false;
  bool has_readings_ = false;
  bool is_stopping_ = false;
  std::thread watcher_;
};

}  // namespace burro
