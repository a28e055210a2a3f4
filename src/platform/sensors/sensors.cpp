#include "platform/sensors/sensors.hpp"

#include <algorithm>
#include <utility>

#include "platform/frequency_limits.hpp"
#include "platform/kernel_files.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

// A counter that was reset looks like one that has wrapped after an absurd amount.
constexpr double most_watts = 5000;

std::optional<double> read_megahertz(const fs::path& root) {
  std::optional<double> highest;
  for (const fs::path& policy : frequency_policies(root)) {
    if (const auto kilohertz =
            kernel_files::read_value(policy / "scaling_cur_freq", 1, INT32_MAX)) {
      highest = std::max(highest.value_or(0), static_cast<double>(*kilohertz) / 1e3);
    }
  }
  return highest;
}

}  // namespace

Sensors::Sensors(const fs::path& root, std::vector<int> cpus)
    : root_(root), energy_(root), load_(root, std::move(cpus)) {}

Readings Sensors::read(double seconds) {
  const std::optional<double> joules = energy_.take_joules();
  const Load load = load_.take(seconds);
  Readings readings{.supply = read_power_supply(root_),
                    .temperatures = read_temperatures(root_),
                    .megahertz = read_megahertz(root_),
                    .load = seconds > 0 ? load : Load()};
  if (joules && *joules < most_watts * seconds) {
    readings.processor_watts = *joules / seconds;
  }
  return readings;
}

}  // namespace burro
