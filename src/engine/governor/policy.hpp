#pragma once

#include <limits>
#include <optional>
#include <string>

#include "engine/governor/conditions.hpp"

// From conditions and workload to settings, as a pure function.
namespace burro {

// What the governor has to give out.
struct Capacity {
  int prefill_threads = 1;
  int decode_threads = 1;
  int cpus = 1;  // hardware threads
  int efficiency_cores = 0;
};

struct Workload {
  // The fewest threads that fill the memory bus when this model decodes, if that is known.
  std::optional<int> bus_threads;
};

enum class Speculation { all, lookup, none };

struct Decision {
  PowerMode mode = PowerMode::performance;  // never automatic
  int prefill_threads = 1;
  int decode_threads = 1;
  bool on_efficiency_cores = false;
  bool spins = true;
  double speed = 1;  // the share of the highest frequency
  double duty = 1;   // the share of time spent working
  std::optional<double> max_token_rate;
  double longest_step_seconds = std::numeric_limits<double>::infinity();
  Speculation speculation = Speculation::all;
  bool frees_spare_memory = false;

  bool operator==(const Decision&) const = default;
};

Decision decide(const PowerSettings& settings, const Conditions& conditions,
                const Capacity& capacity, const Workload& workload);

// "on battery, too hot". It names causes without their figures, so it changes only when they do.
std::string explain(const PowerSettings& settings, const Conditions& conditions,
                    const Capacity& capacity);

}  // namespace burro
