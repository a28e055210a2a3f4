#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

namespace burro {

enum class PowerMode { automatic, performance, balanced, saver };

inline constexpr std::array<std::string_view, 4> power_mode_names{"auto", "performance", "balanced",
                                                                  "saver"};

inline std::string_view to_string(PowerMode mode) {
  return power_mode_names[static_cast<size_t>(mode)];
}

inline std::optional<PowerMode> find_power_mode(std::string_view name) {
  for (size_t index = 0; index < power_mode_names.size(); ++index) {
    if (power_mode_names[index] == name) {
      return static_cast<PowerMode>(index);
    }
  }
  return std::nullopt;
}

// What the user asks of the governor. It may change at any time, and never changes an answer.
struct PowerSettings {
  PowerMode mode = PowerMode::automatic;
  std::optional<double> max_degrees;
  std::optional<double> max_watts;
  std::optional<double> max_token_rate;  // for each answer, in a second
};

struct PowerCap {
  const char* name;  // in JSON, and with hyphens as a flag
  std::optional<double> PowerSettings::*value;
  double lowest;
  double highest;
  const char* help;
};

inline constexpr std::array power_caps{
    PowerCap{"max_temp", &PowerSettings::max_degrees, 20, 150,
             "Slow down to stay under this many degrees Celsius"},
    PowerCap{"max_watts", &PowerSettings::max_watts, 0.5, 5000,
             "Slow down to stay under this many watts"},
    PowerCap{"max_tps", &PowerSettings::max_token_rate, 0.5, 1e6,
             "The most tokens a second, for each answer"},
};

struct GovernorOptions {
  PowerSettings settings;
  std::filesystem::path root = "/";  // holds sys/ and proc/
  bool limits_frequency = false;     // of the whole machine
};

}  // namespace burro
