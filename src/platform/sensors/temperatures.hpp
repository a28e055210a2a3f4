#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace burro {

// In degrees Celsius.
struct Temperature {
  std::string sensor;
  double degrees = 0;
  std::optional<double> trip;  // the lowest at which the system slows down or stops
};

// Of the thermal zones, and of the processor's own monitors. `root` is the folder that holds sys/.
std::vector<Temperature> read_temperatures(const std::filesystem::path& root);

}  // namespace burro
