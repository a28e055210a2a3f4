#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace burro {

// Means over some time.
struct Load {
  std::optional<double> other_cpus;       // how many the other programs use, or wait for
  std::optional<double> cpu_pressure;     // the share of time in which a task waited for a CPU
  std::optional<double> memory_pressure;  // or for memory
  std::optional<double> throttled;        // the share of periods in which the cgroup was stopped
};

// Of all threads, since the process began.
double process_cpu_seconds();

class LoadMeter {
 public:
  // `root` is the folder that holds proc/ and sys/. Only work on `cpus` counts, or on any if empty.
  LoadMeter(std::filesystem::path root, std::vector<int> cpus);

  // Since the last call, which was `seconds` ago. The first one has nothing.
  Load take(double seconds);

 private:
  // All only grow.
  struct Totals {
    std::optional<double> busy_seconds;
    double idle_seconds = 0;  // with what is left to programs under `nice`
    bool covers_all_cpus = true;
    std::optional<double> own_seconds;
    std::optional<double> cpu_stall_seconds;
    std::optional<double> memory_stall_seconds;
    std::optional<double> periods;
    std::optional<double> throttled_periods;
  };

  Totals read_totals() const;
  void add_busy_seconds(Totals& totals) const;
  double count_others_running() const;

  std::filesystem::path root_;
  std::vector<int> cpus_;
  std::optional<std::filesystem::path> group_;
  Totals totals_;
};

}  // namespace burro
