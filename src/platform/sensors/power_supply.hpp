#pragma once

#include <filesystem>
#include <optional>

namespace burro {

struct PowerSupply {
  std::optional<bool> on_battery;
  std::optional<double> percent;  // the mean of all batteries
  std::optional<double> watts;    // what they deliver, while on battery
};

// `root` is the folder that holds sys/. The batteries of mice and the like do not count.
PowerSupply read_power_supply(const std::filesystem::path& root);

}  // namespace burro
