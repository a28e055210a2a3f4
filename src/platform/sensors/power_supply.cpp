#include "platform/sensors/power_supply.hpp"

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "platform/kernel_files.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using kernel_files::read_value;
using kernel_files::read_word;

constexpr double micro = 1e-6;
constexpr int64_t online_and_programmable = 2;
constexpr int64_t full_percent = 100;
constexpr int64_t most_micro_units = 100'000'000'000;

struct Supplies {
  bool any_online = false;
  bool any_offline = false;
  bool any_battery = false;
  bool any_charging = false;
  bool any_discharging = false;
  bool any_resting = false;
  std::vector<double> percents;
  std::optional<double> watts;
};

// Drivers differ in the sign that they give a discharge.
std::optional<double> read_magnitude(const fs::path& file) {
  const auto value = read_value(file, -most_micro_units, most_micro_units);
  return value ? std::optional(std::abs(*value * micro)) : std::nullopt;
}

std::optional<double> read_watts(const fs::path& folder) {
  if (const auto watts = read_magnitude(folder / "power_now")) {
    return watts;
  }
  const auto amperes = read_magnitude(folder / "current_now");
  const auto volts = read_magnitude(folder / "voltage_now");
  return amperes && volts ? std::optional(*amperes * *volts) : std::nullopt;
}

// A driver gives only what its hardware measures, which may be energy or charge alone.
std::optional<double> read_percent(const fs::path& folder) {
  if (const auto percent = read_value(folder / "capacity", 0, full_percent)) {
    return static_cast<double>(*percent);
  }
  for (const std::string quantity : {"energy", "charge"}) {
    const auto now = read_value(folder / (quantity + "_now"), 0, most_micro_units);
    const auto full = read_value(folder / (quantity + "_full"), 1, most_micro_units);
    if (now && full) {
      return static_cast<double>(full_percent * std::min(*now, *full)) / static_cast<double>(*full);
    }
  }
  return std::nullopt;
}

void add_battery(const fs::path& folder, Supplies& supplies) {
  const std::string status = read_word(folder / "status");
  supplies.any_battery = true;
  supplies.any_charging |= status == "Charging";
  supplies.any_discharging |= status == "Discharging";
  supplies.any_resting |= status == "Full" || status == "Not charging";
  if (const auto percent = read_percent(folder)) {
    supplies.percents.push_back(*percent);
  }
  if (const auto watts = status == "Discharging" ? read_watts(folder) : std::nullopt) {
    supplies.watts = supplies.watts.value_or(0) + *watts;
  }
}

void add_supply(const fs::path& folder, Supplies& supplies) {
  if (read_word(folder / "scope") == "Device" || read_value(folder / "present", 0, 1) == 0) {
    return;
  }
  const std::string type = read_word(folder / "type");
  if (type == "Battery" || type == "UPS") {
    add_battery(folder, supplies);
  } else if (const auto online = read_value(folder / "online", 0, online_and_programmable)) {
    (*online > 0 ? supplies.any_online : supplies.any_offline) = true;
  }
}

// The plug is believed first, since a battery's status follows it only after seconds.
std::optional<bool> is_on_battery(const Supplies& supplies) {
  if (supplies.any_online || supplies.any_charging) {
    return false;
  }
  if (supplies.any_discharging || (supplies.any_battery && supplies.any_offline)) {
    return true;
  }
  return supplies.any_resting ? std::optional(false) : std::nullopt;
}

}  // namespace

PowerSupply read_power_supply(const fs::path& root) {
  Supplies supplies;
  for (const fs::path& folder : kernel_files::list(root / "sys/class/power_supply")) {
    add_supply(folder, supplies);
  }
  PowerSupply supply{.on_battery = is_on_battery(supplies)};
  if (const std::vector<double>& all = supplies.percents; !all.empty()) {
    supply.percent = std::reduce(all.begin(), all.end()) / all.size();
  }
  supply.watts = supply.on_battery == true ? supplies.watts : std::nullopt;
  return supply;
}

}  // namespace burro
