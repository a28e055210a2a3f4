#include "engine/governor/policy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "base/arithmetic.hpp"

namespace burro {
namespace {

// Decode waits for memory, so it loses less than a core's power, which falls faster than its clock.
constexpr double saver_speed = 0.6;
constexpr double lowest_speed = 0.5;
constexpr double speed_steps = 10;

// Of one thread, when other programs want every CPU. On two, they then keep nine tenths.
constexpr double crowded_duty = 0.2;

// Short enough for a new decision to take effect soon, and for a rest to even out the heat.
constexpr double restrained_step_seconds = 0.5;

PowerMode mode_in_effect(const PowerSettings& settings, const Conditions& conditions) {
  if (settings.mode != PowerMode::automatic) {
    return settings.mode;
  }
  return conditions.on_battery.is_on ? PowerMode::saver : PowerMode::performance;
}

void limit_threads(Decision& decision, int most) {
  decision.prefill_threads = std::min(decision.prefill_threads, std::max(most, 1));
  decision.decode_threads = std::min(decision.decode_threads, std::max(most, 1));
}

void save_power(Decision& decision, const Capacity& capacity) {
  decision.on_efficiency_cores = capacity.efficiency_cores > 0;
  if (decision.on_efficiency_cores) {
    limit_threads(decision, capacity.efficiency_cores);
  } else {
    decision.prefill_threads = std::max(decision.prefill_threads / 2, 1);
    decision.decode_threads = std::max(decision.decode_threads / 2, 1);
  }
  decision.spins = false;
  decision.speed = saver_speed;
  decision.longest_step_seconds = restrained_step_seconds;
  decision.speculation = Speculation::lookup;  // which saves passes over the weights
}

bool is_crowded(const Conditions& conditions, const Capacity& capacity) {
  return capacity.cpus - conditions.other_cpus < capacity.prefill_threads;
}

// Saver gives way altogether. The other modes keep half of their threads.
void yield_to_others(Decision& decision, const Conditions& conditions, const Capacity& capacity) {
  const int free_cpus = capacity.cpus - conditions.other_cpus;
  const auto half = static_cast<int>(divide_rounding_up(capacity.prefill_threads, 2));
  const bool is_saver = decision.mode == PowerMode::saver;
  limit_threads(decision, is_saver ? free_cpus : std::max(free_cpus, half));
  decision.duty = is_saver && free_cpus <= 0 ? crowded_duty : 1;
  decision.spins = decision.spins && free_cpus >= half && !conditions.cpu_is_scarce.is_on;
  decision.frees_spare_memory = conditions.memory_is_scarce.is_on;
}

void hold_back(Decision& decision, double effort) {
  const double speed = std::ceil(effort * speed_steps) / speed_steps;
  decision.duty = std::min(decision.duty, effort);
  decision.speed = std::min(decision.speed, std::max(speed, lowest_speed));
  decision.spins = false;
  decision.longest_step_seconds = restrained_step_seconds;
}

}  // namespace

Decision decide(const PowerSettings& settings, const Conditions& conditions,
                const Capacity& capacity, const Workload& workload) {
  Decision decision{.mode = mode_in_effect(settings, conditions),
                    .prefill_threads = capacity.prefill_threads,
                    .decode_threads = capacity.decode_threads,
                    .max_token_rate = settings.max_token_rate};
  if (decision.mode == PowerMode::balanced) {
    decision.decode_threads = workload.bus_threads.value_or(decision.decode_threads);
  } else if (decision.mode == PowerMode::saver) {
    save_power(decision, capacity);
  }
  if (settings.mode != PowerMode::performance) {
    yield_to_others(decision, conditions, capacity);
  }
  if (conditions.heat.holds_back() || conditions.power.holds_back()) {
    hold_back(decision, std::min(conditions.heat.effort, conditions.power.effort));
  }
  if (settings.max_token_rate) {
    decision.speculation = Speculation::none;  // so that a step is a token
  }
  return decision;
}

std::string explain(const PowerSettings& settings, const Conditions& conditions,
                    const Capacity& capacity) {
  const bool is_automatic = settings.mode == PowerMode::automatic;
  const bool adapts = settings.mode != PowerMode::performance;
  std::vector<std::string_view> causes;
  const auto add = [&](bool applies, std::string_view cause) {
    if (applies) {
      causes.push_back(cause);
    }
  };
  add(!is_automatic, "as requested");
  add(is_automatic && conditions.on_battery.is_on, "on battery");
  add(conditions.heat.holds_back(), "too hot");
  add(conditions.power.holds_back(), "at the limit of watts");
  add(settings.max_token_rate.has_value(), "at a limit of tokens a second");
  add(adapts && is_crowded(conditions, capacity), "other programs need the processor");
  add(adapts && conditions.cpu_is_scarce.is_on, "processor time is scarce");
  add(adapts && conditions.memory_is_scarce.is_on, "memory is scarce");
  add(causes.empty(), "nothing holds it back");
  return fmt::format("{}", fmt::join(causes, ", "));
}

}  // namespace burro
