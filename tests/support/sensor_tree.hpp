#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>

#include "base/text_file.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {

// A laptop's sys/, on mains and cool, as the kernel's documentation lays it out.
class SensorTree {
 public:
  static constexpr const char* plug = "sys/class/power_supply/AC/online";
  static constexpr const char* battery = "sys/class/power_supply/BAT0/status";
  static constexpr const char* heat = "sys/class/thermal/thermal_zone0/temp";
  static constexpr const char* energy = "sys/class/powercap/intel-rapl:0/energy_uj";
  static constexpr const char* limit = "sys/devices/system/cpu/cpufreq/policy0/scaling_max_freq";
  static constexpr const char* preference =
      "sys/devices/system/cpu/cpufreq/policy0/energy_performance_preference";

  SensorTree() {
    fill("sys/class/power_supply/AC", {{"type", "Mains"}, {"online", "1"}});
    fill("sys/class/power_supply/BAT0", {{"type", "Battery"},
                                         {"present", "1"},
                                         {"status", "Full"},
                                         {"capacity", "80"},
                                         {"current_now", "-1500000"},
                                         {"voltage_now", "12000000"}});
    fill("sys/class/thermal/thermal_zone0", {{"type", "acpitz"},
                                             {"temp", "45000"},
                                             {"trip_point_0_type", "active"},
                                             {"trip_point_0_temp", "55000"},
                                             {"trip_point_1_type", "critical"},
                                             {"trip_point_1_temp", "105000"},
                                             {"trip_point_2_type", "passive"},
                                             {"trip_point_2_temp", "90000"},
                                             {"trip_point_3_type", "passive"},
                                             {"trip_point_3_temp", "-274000"}});
    fill("sys/class/powercap/intel-rapl:0",
         {{"name", "package-0"}, {"energy_uj", "1000000"}, {"max_energy_range_uj", "262000000"}});
    fill("sys/devices/system/cpu/cpufreq/policy0",
         {{"cpuinfo_max_freq", "4000000"},
          {"scaling_min_freq", "400000"},
          {"scaling_max_freq", "3900000"},
          {"scaling_cur_freq", "2100000"},
          {"energy_performance_preference", "balance_performance"}});
    std::filesystem::create_directory(root() / "run");
  }

  const std::filesystem::path& root() const { return folder_.path(); }

  // A reader never sees half of it.
  void set(const std::string& file, const std::string& value) const {
    std::filesystem::rename(folder_.write(file + ".new", value + '\n'), root() / file);
  }

  void fill(const std::string& folder,
            std::initializer_list<std::pair<const char*, const char*>> files) const {
    for (const auto& [name, value] : files) {
      set(fmt::format("{}/{}", folder, name), value);
    }
  }

  std::string get(const std::string& file) const {
    const std::string text = read_text(root() / file);
    return text.substr(0, text.find('\n'));
  }

  void remove(const std::string& path) const { std::filesystem::remove_all(root() / path); }

 private:
  TemporaryFolder folder_;
};

}  // namespace burro::testing
