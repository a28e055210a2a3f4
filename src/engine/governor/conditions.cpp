#include "engine/governor/conditions.hpp"

#include <algorithm>
#include <cmath>

namespace burro {
namespace {

constexpr double hold_seconds = 1;

// What lifts a restraint for scarcity may bring the scarcity back, so it is lifted seldom.
constexpr double scarcity_hold_seconds = 10;
constexpr double scarce_cpu_share = 0.25;
constexpr double scarce_memory_share = 0.1;

constexpr double degrees_under_trip = 5;

// A regulator's error is a share of its reading's range, which for heat is about this.
constexpr double working_degrees = 50;
constexpr double resting_band = 0.06;  // just under the limit, where nothing changes
constexpr double far_below = 0.4;
constexpr double least_error = 0.02;
constexpr double gain = 1.2;  // per second
constexpr double shortest_step_seconds = 0.1;

// Firmware may report a trip point that no load of ours has reached, so that costs half at most.
constexpr double least_effort_unasked = 0.5;
constexpr double least_effort = 0.05;

// A program that shares a CPU with this one gets only part of it. Between these two nothing
// changes.
constexpr double share_to_yield = 0.6;
constexpr double share_to_keep = 0.3;
constexpr double load_smoothing_seconds = 0.5;

Latch advance(Latch latch, bool has_cause, double seconds, double hold) {
  latch.calm_seconds = has_cause ? 0 : latch.calm_seconds + seconds;
  latch.is_on = has_cause || (latch.is_on && latch.calm_seconds < hold);
  return latch;
}

// `error` is positive above the limit.
Regulator advance(Regulator regulator, double error, double seconds, double lowest) {
  regulator.calm_seconds = error > -resting_band ? 0 : regulator.calm_seconds + seconds;
  const double rate = gain * std::max(seconds, shortest_step_seconds);
  if (error >= 0) {
    regulator.effort *= std::exp(-rate * std::clamp(error, least_error, 1.0));
  } else if (regulator.calm_seconds >= hold_seconds) {
    const double growth = std::exp(rate * (least_error - error - resting_band));
    regulator.effort = error <= -far_below ? 1 : regulator.effort * growth;
  }
  regulator.effort = std::clamp(regulator.effort, lowest, 1.0);
  return regulator;
}

double heat_error(const Readings& readings, const PowerSettings& settings) {
  double error = -far_below;
  for (const Temperature& temperature : readings.temperatures) {
    if (const auto allowed = degrees_allowed(temperature, settings)) {
      error = std::max(error, (temperature.degrees - *allowed) / working_degrees);
    }
  }
  return error;
}

double power_error(const Readings& readings, const PowerSettings& settings) {
  const std::optional<double> watts = readings.watts();
  return watts && settings.max_watts ? *watts / *settings.max_watts - 1 : -far_below;
}

void follow_other_programs(Conditions& conditions, double other_cpus, double seconds) {
  const double weight = 1 - std::exp(-seconds / load_smoothing_seconds);
  conditions.mean_other_cpus += weight * (other_cpus - conditions.mean_other_cpus);
  const auto counted_from = [&](double share) {
    return static_cast<int>(conditions.mean_other_cpus + 1 - share);
  };
  conditions.other_cpus =
      std::clamp(conditions.other_cpus, counted_from(share_to_yield), counted_from(share_to_keep));
}

}  // namespace

std::optional<double> degrees_allowed(const Temperature& temperature,
                                      const PowerSettings& settings) {
  if (!temperature.trip || settings.mode == PowerMode::performance) {
    return settings.max_degrees;
  }
  const double under_trip = *temperature.trip - degrees_under_trip;
  return std::min(settings.max_degrees.value_or(under_trip), under_trip);
}

Conditions advance(const Conditions& before, const Readings& readings,
                   const PowerSettings& settings, double seconds) {
  const Load& load = readings.load;
  const bool lacks_cpu = std::max(load.cpu_pressure, load.throttled) > scarce_cpu_share;
  Conditions after = before;
  after.on_battery =
      advance(before.on_battery, readings.supply.on_battery == true, seconds, hold_seconds);
  after.cpu_is_scarce = advance(before.cpu_is_scarce, lacks_cpu, seconds, scarcity_hold_seconds);
  after.memory_is_scarce =
      advance(before.memory_is_scarce, load.memory_pressure > scarce_memory_share, seconds,
              scarcity_hold_seconds);
  after.heat = advance(before.heat, heat_error(readings, settings), seconds,
                       settings.max_degrees ? least_effort : least_effort_unasked);
  after.power = advance(before.power, power_error(readings, settings), seconds, least_effort);
  follow_other_programs(after, load.other_cpus.value_or(0), seconds);
  return after;
}

}  // namespace burro
