#include "platform/sensors/temperatures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "platform/kernel_files.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using kernel_files::read_value;
using kernel_files::read_word;

constexpr int64_t per_degree = 1000;

// Firmware marks a sensor or a trip point that is not in use with a value beyond these.
constexpr int64_t lowest_reading = -60;
constexpr int64_t lowest_trip = 40;
constexpr int64_t highest_reading = 150;

// Asking other monitors, such as a drive's, may wake their device.
constexpr std::array<std::string_view, 3> processor_monitors{"coretemp", "k10temp", "zenpower"};

std::optional<double> read_degrees(const fs::path& file, int64_t lowest) {
  const auto value = read_value(file, lowest * per_degree, highest_reading * per_degree);
  return value ? std::optional(static_cast<double>(*value) / per_degree) : std::nullopt;
}

// An "active" trip point only starts a fan.
std::optional<double> lowest_trip_of(const fs::path& zone) {
  std::optional<double> lowest;
  for (int point = 0;; ++point) {
    const std::string type = read_word(zone / fmt::format("trip_point_{}_type", point));
    if (type.empty()) {
      return lowest;
    }
    const auto degrees = read_degrees(zone / fmt::format("trip_point_{}_temp", point), lowest_trip);
    if (degrees && (type == "passive" || type == "hot" || type == "critical")) {
      lowest = std::min(lowest.value_or(*degrees), *degrees);
    }
  }
}

void add_zone(const fs::path& zone, std::vector<Temperature>& all) {
  if (read_word(zone / "mode") == "disabled") {
    return;
  }
  if (const auto degrees = read_degrees(zone / "temp", lowest_reading)) {
    all.push_back({read_word(zone / "type"), *degrees, lowest_trip_of(zone)});
  }
}

// The first channel is the package's, and the others are single cores'. Old processors have none.
// On some of AMD's the first is raised to drive the fans, and the real one follows as "Tdie".
void add_monitor(const fs::path& monitor, std::vector<Temperature>& all) {
  const std::string name = read_word(monitor / "name");
  if (std::ranges::count(processor_monitors, name) == 0) {
    return;
  }
  const bool has_offset = read_word(monitor / "temp2_label") == "Tdie";
  for (const std::string channel :
       {has_offset ? "temp2" : "temp1", has_offset ? "temp1" : "temp2"}) {
    const auto degrees = read_degrees(monitor / (channel + "_input"), lowest_reading);
    if (degrees && read_value(monitor / (channel + "_fault"), 0, 1) != 1) {
      all.push_back({name, *degrees, read_degrees(monitor / (channel + "_crit"), lowest_trip)});
      return;
    }
  }
}

}  // namespace

std::vector<Temperature> read_temperatures(const fs::path& root) {
  std::vector<Temperature> all;
  for (const fs::path& zone : kernel_files::list(root / "sys/class/thermal", "thermal_zone")) {
    add_zone(zone, all);
  }
  for (const fs::path& monitor : kernel_files::list(root / "sys/class/hwmon")) {
    add_monitor(monitor, all);
  }
  return all;
}

}  // namespace burro
