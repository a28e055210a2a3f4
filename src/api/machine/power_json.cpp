#include "api/machine/power_json.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace burro {
namespace {

constexpr std::array<std::string_view, 3> speculation_names{"all", "lookup", "none"};
constexpr double percent = 100;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json settings_json(const PowerSettings& settings) {
  Json json{{"mode", to_string(settings.mode)}};
  for (const PowerCap& cap : power_caps) {
    json[cap.name] = or_null(settings.*cap.value);
  }
  return json;
}

Json readings_json(const Readings& readings) {
  Json temperatures = Json::array();
  for (const Temperature& one : readings.temperatures) {
    temperatures.push_back(
        {{"sensor", one.sensor}, {"celsius", one.degrees}, {"trip", or_null(one.trip)}});
  }
  return {{"on_battery", or_null(readings.supply.on_battery)},
          {"battery_percent", or_null(readings.supply.percent)},
          {"battery_watts", or_null(readings.supply.watts)},
          {"processor_watts", or_null(readings.processor_watts)},
          {"temperatures", temperatures},
          {"megahertz", or_null(readings.megahertz)},
          {"other_cpus", or_null(readings.load.other_cpus)},
          {"cpu_pressure", or_null(readings.load.cpu_pressure)},
          {"memory_pressure", or_null(readings.load.memory_pressure)},
          {"throttled", or_null(readings.load.throttled)}};
}

Json decision_json(const Decision& decision) {
  return {{"mode", to_string(decision.mode)},
          {"prefill_threads", decision.prefill_threads},
          {"decode_threads", decision.decode_threads},
          {"on_efficiency_cores", decision.on_efficiency_cores},
          {"spins", decision.spins},
          {"speed", decision.speed},
          {"duty", decision.duty},
          {"speculation", speculation_names[static_cast<size_t>(decision.speculation)]}};
}

std::string describe_decision(const PowerStatus& status) {
  const Decision& decision = status.decision;
  std::string text = fmt::format("{} for prefill and {} for decode{}", decision.prefill_threads,
                                 decision.decode_threads,
                                 decision.on_efficiency_cores ? ", on efficiency cores" : "");
  if (decision.duty < 1) {
    text += fmt::format(", working {:.0f}% of the time", percent * decision.duty);
  }
  if (decision.speed < 1 && (status.can_clamp_speed || status.limits_frequency)) {
    text += fmt::format(", at up to {:.0f}% of the frequency", percent * decision.speed);
  }
  return text;
}

std::string describe_supply(const PowerSupply& supply) {
  const std::string charge =
      supply.percent ? fmt::format(", {:.0f}% charged", *supply.percent) : "";
  return (supply.on_battery == true ? "battery" : "mains") + charge;
}

// The one that is nearest to its limit, or else the hottest.
std::string describe_heat(const PowerStatus& status) {
  const auto urgency = [&](const Temperature& one) {
    const std::optional<double> allowed = degrees_allowed(one, status.settings);
    return std::pair(allowed.has_value(), one.degrees - allowed.value_or(0));
  };
  const Temperature& worst = *std::ranges::max_element(status.readings.temperatures, {}, urgency);
  const std::optional<double> allowed = degrees_allowed(worst, status.settings);
  return fmt::format("{:.0f} °C ({}{})", worst.degrees, worst.sensor,
                     allowed ? fmt::format("; limit {:.0f} °C", *allowed) : "");
}

Json summary_json(const PowerStatus& status) {
  const Readings& readings = status.readings;
  Json rows = Json::array();
  const auto add = [&](const char* label, const std::string& text) {
    rows.push_back(Json::array({label, text}));
  };
  const auto add_figure = [&](const char* label, std::optional<double> figure, int digits,
                              const char* unit, double factor = 1) {
    if (figure) {
      add(label, fmt::format("{:.{}f}{}", *figure * factor, digits, unit));
    }
  };
  add("power", fmt::format("{} ({})", to_string(status.decision.mode), status.reason));
  add("threads now", describe_decision(status));
  add("supply", readings.supply.on_battery ? describe_supply(readings.supply) : "no sensor");
  add("temperature", readings.temperatures.empty() ? "no sensor" : describe_heat(status));
  add_figure("processor draws", readings.processor_watts, 1, " W");
  add_figure("battery gives", readings.supply.watts, 1, " W");
  add_figure("frequency", readings.megahertz, 0, " MHz");
  add_figure("other programs", readings.load.other_cpus, 1, " CPUs");
  add_figure("CPU pressure", readings.load.cpu_pressure, 0, "%", percent);
  add_figure("memory pressure", readings.load.memory_pressure, 0, "%", percent);
  add_figure("throttled", readings.load.throttled, 0, "% of the time", percent);
  return rows;
}

PowerMode read_mode(const JsonField& field) {
  const std::optional<PowerMode> mode = find_power_mode(field.text());
  if (!mode) {
    field.refuse(fmt::format("one of {}", fmt::join(power_mode_names, ", ")));
  }
  return *mode;
}

}  // namespace

Json power_json(const PowerStatus& status) {
  return {{"settings", settings_json(status.settings)},
          {"readings", readings_json(status.readings)},
          {"decision", decision_json(status.decision)},
          {"reason", status.reason},
          {"summary", summary_json(status)}};
}

PowerSettings read_power_settings(const JsonField& request, PowerSettings settings) {
  for (const auto& [name, value] : request.value.items()) {
    const JsonField field = request[name];
    const auto* cap = std::ranges::find(power_caps, name, &PowerCap::name);
    if (name == "mode") {
      settings.mode = read_mode(field);
    } else if (cap == power_caps.end()) {
      fail("the settings are \"mode\", \"max_temp\", \"max_watts\" and \"max_tps\", and no other");
    } else if (field) {
      settings.*cap->value = field.number(cap->lowest, cap->highest);
    } else {
      (settings.*cap->value).reset();
    }
  }
  return settings;
}

}  // namespace burro
