#pragma once

#include <optional>

#include "engine/governor/power_settings.hpp"
#include "platform/sensors/sensors.hpp"

// What the governor believes about the machine: the readings, with hysteresis.
namespace burro {

// Turns on at once, and off only once its cause has stayed away for a while.
struct Latch {
  bool is_on = false;
  double calm_seconds = 0;
};

// The share of time that may be spent working if a reading is to stay under its limit.
struct Regulator {
  double effort = 1;
  double calm_seconds = 0;

  bool holds_back() const { return effort < 1; }
};

struct Conditions {
  Latch on_battery;
  Latch cpu_is_scarce;  // tasks wait for one, or the cgroup is throttled
  Latch memory_is_scarce;
  Regulator heat;
  Regulator power;

  double mean_other_cpus = 0;
  int other_cpus = 0;  // those that are left to other programs
};

// Its limit is --max-temp, or unless the mode is performance a little under its trip point.
std::optional<double> degrees_allowed(const Temperature& temperature,
                                      const PowerSettings& settings);

// A pure function: `readings` cover the `seconds` since `before`. One that is missing counts as
// harmless, so a sensor that vanishes lifts its restraint after the same delay as one that
// recovers.
Conditions advance(const Conditions& before, const Readings& readings,
                   const PowerSettings& settings, double seconds);

}  // namespace burro
