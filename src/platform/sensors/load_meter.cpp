#include "platform/sensors/load_meter.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <sstream>
#include <string>
#include <utility>

#include "platform/cgroup.hpp"
#include "platform/kernel_files.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using Figure = std::optional<double>;

// In CPUs. Under the first, none is free; over the second, other programs are at work.
constexpr double least_idle = 0.1;
constexpr double least_competition = 0.5;

// The first line reads "some avg10=0.00 avg60=0.00 avg300=0.00 total=MICROSECONDS".
Figure read_stall_seconds(const fs::path& file) {
  const std::string line = kernel_files::read_word(file);
  if (!line.starts_with("some ")) {
    return std::nullopt;
  }
  const auto total = kernel_files::parse_value(line.substr(line.rfind('=') + 1), 0, INT64_MAX);
  return total ? Figure(static_cast<double>(*total) / 1e6) : std::nullopt;
}

Figure growth(Figure before, Figure after) {
  return before && after && *after >= *before ? Figure(*after - *before) : std::nullopt;
}

Figure share(Figure part, Figure whole) {
  if (!part || !whole) {
    return std::nullopt;
  }
  return *whole > 0 ? std::min(*part / *whole, 1.0) : 0;
}

}  // namespace

double process_cpu_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

LoadMeter::LoadMeter(fs::path root, std::vector<int> cpus)
    : root_(std::move(root)), cpus_(std::move(cpus)), group_(cgroup::cpu_quota_folder(root_)) {}

Load LoadMeter::take(double seconds) {
  const Totals before = std::exchange(totals_, read_totals());
  const auto grown = [&](Figure Totals::*total) { return growth(before.*total, totals_.*total); };
  Load load{.cpu_pressure = share(grown(&Totals::cpu_stall_seconds), seconds),
            .memory_pressure = share(grown(&Totals::memory_stall_seconds), seconds),
            .throttled = share(grown(&Totals::throttled_periods), grown(&Totals::periods))};
  if (const Figure busy = grown(&Totals::busy_seconds); busy && seconds > 0) {
    load.other_cpus = std::max(0.0, *busy - grown(&Totals::own_seconds).value_or(0)) / seconds;
  }
  // Without a free CPU, programs get less than they want, and the queue tells how much that is.
  const bool is_full = totals_.idle_seconds - before.idle_seconds < least_idle * seconds;
  if (is_full && totals_.covers_all_cpus && load.other_cpus > least_competition) {
    const auto most = static_cast<double>(cpus_.empty() ? INT32_MAX : cpus_.size());
    load.other_cpus = std::max(*load.other_cpus, std::min(count_others_running(), most));
  }
  return load;
}

LoadMeter::Totals LoadMeter::read_totals() const {
  Totals totals{.own_seconds = process_cpu_seconds(),
                .cpu_stall_seconds = read_stall_seconds(root_ / "proc/pressure/cpu"),
                .memory_stall_seconds = read_stall_seconds(root_ / "proc/pressure/memory")};
  add_busy_seconds(totals);
  if (group_) {
    totals.periods = kernel_files::read_entry(*group_ / "cpu.stat", "nr_periods");
    totals.throttled_periods = kernel_files::read_entry(*group_ / "cpu.stat", "nr_throttled");
  }
  return totals;
}

// Lines read "cpu3 USER NICE SYSTEM IDLE IOWAIT ...", in ticks. Programs under `nice` have offered
// to wait, so they count only if this one is among them.
void LoadMeter::add_busy_seconds(Totals& totals) const {
  constexpr std::string_view label = "cpu";
  const double tick = 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK));
  const bool is_niced = ::nice(0) > 0;
  for (const std::string& line : kernel_files::read_lines(root_ / "proc/stat")) {
    if (!line.starts_with(label) || line.starts_with("cpu ")) {
      continue;
    }
    std::istringstream fields(line.substr(label.size()));
    int cpu = 0;
    double user = 0;
    double niced = 0;
    double system = 0;
    double idle = 0;
    if (!(fields >> cpu >> user >> niced >> system >> idle)) {
      totals.busy_seconds.reset();
      return;
    }
    if (double waiting_for_disk = 0; fields >> waiting_for_disk) {
      idle += waiting_for_disk;
    }
    if (cpus_.empty() || std::ranges::binary_search(cpus_, cpu)) {
      const double busy = user + system + (is_niced ? niced : 0);
      totals.busy_seconds = totals.busy_seconds.value_or(0) + busy * tick;
      totals.idle_seconds += (idle + (is_niced ? 0 : niced)) * tick;
    } else {
      totals.covers_all_cpus = false;
    }
  }
}

// Threads that run or wait to, at this moment. A thread's "stat" reads "ID (NAME) STATE ...".
double LoadMeter::count_others_running() const {
  int64_t count = kernel_files::read_entry(root_ / "proc/stat", "procs_running").value_or(0);
  for (const fs::path& thread : kernel_files::list(root_ / "proc/self/task")) {
    for (const std::string& line : kernel_files::read_lines(thread / "stat")) {
      count -= line.compare(std::min(line.rfind(')'), line.size()), 3, ") R") == 0 ? 1 : 0;
    }
  }
  return static_cast<double>(count);
}

}  // namespace burro
