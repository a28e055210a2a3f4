#include "cli/arguments/resource_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/letters.hpp"
#include "platform/cores.hpp"

namespace burro::cli {
namespace {

PowerMode parse_power_mode(const std::string& text) {
  if (const std::optional<PowerMode> mode = find_power_mode(in_lower_case(text))) {
    return *mode;
  }
  throw UsageError(fmt::format("'{}' is not one of {}", text, fmt::join(power_mode_names, ", ")));
}

void add_cap_option(Options& options, const PowerCap& cap, PowerSettings& settings) {
  std::string flag = fmt::format("--{}", cap.name);
  std::ranges::replace(flag, '_', '-');
  options.number(flag.c_str(), settings.*cap.value, cap.lowest, cap.highest, cap.help).variable =
      "BURRO_" + in_capitals(cap.name);
}

// As llama.cpp names them too: "CUDA0", "Vulkan1", "none".
void parse_device(const std::string& text, DeviceOptions& device) {
  constexpr int64_t most_devices = 64;
  const std::string name = in_lower_case(text);
  const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const std::map<std::string, DeviceKind> kinds{{"cpu", DeviceKind::cpu},
                                                {"none", DeviceKind::cpu},
                                                {"vulkan", DeviceKind::vulkan},
                                                {"cuda", DeviceKind::cuda}};
  const auto kind = kinds.find(name.substr(0, digits));
  if (kind == kinds.end()) {
    throw UsageError(fmt::format("'{}' is not one of cpu, vulkan, cuda", text));
  }
  device.kind = kind->second;
  device.index = digits < name.size() ? parse_integer(name.substr(digits), 0, most_devices) : 0;
}

int64_t parse_layers(const std::string& text) {
  constexpr int64_t all = 1 << 20;
  return text == "all" || text == "auto" || text == "-1" ? all : parse_integer(text, 0, all);
}

}  // namespace

void add_resource_options(Options& options, Resources& resources) {
  options
      .integer("-t,--threads", resources.threads, 1, max_threads,
               "Threads (default: see `burro info`)")
      .variable = "BURRO_THREADS";
  add_memory_option(options, resources);
}

void add_memory_option(Options& options, Resources& resources) {
  options.add({.names = "--memory",
               .placeholder = "SIZE",
               .help = "The most memory to use, such as 4G",
               .set = [&](const std::string& text) { resources.memory_bytes = parse_size(text); },
               .variable = "BURRO_MEMORY"});
}

void add_power_options(Options& options, GovernorOptions& power) {
  options.add(
      {.names = "--power",
       .placeholder = "MODE",
       .help = "auto (default), performance, balanced or saver",
       .set = [&power](const std::string& text) { power.settings.mode = parse_power_mode(text); },
       .variable = "BURRO_POWER"});
  for (const PowerCap& cap : power_caps) {
    add_cap_option(options, cap, power.settings);
  }
  options.flag("--cpufreq", power.limits_frequency, "Also lower the whole machine's frequency")
      .variable = "BURRO_CPUFREQ";
  options
      .text("--sysfs-root", "DIR", power.root, "The folder whose sys/ and proc/ have the sensors")
      .variable = "BURRO_SYSFS_ROOT";
}

void add_device_options(Options& options, DeviceOptions& device) {
  options.add({.names = "--device",
               .placeholder = "NAME",
               .help = "cpu (default), vulkan or cuda; cuda1 is the second card",
               .set = [&](const std::string& text) { parse_device(text, device); },
               .variable = "BURRO_DEVICE"});
  options.add({.names = "--gpu-layers",
               .placeholder = "N",
               .help = "The last N layers go to a GPU (-ngl; default: as many as fit)",
               .set = [&](const std::string& text) { device.offload.layers = parse_layers(text); },
               .variable = "BURRO_GPU_LAYERS",
               .one_dash_name = "-ngl"});
  options.flag("--cpu-moe", device.offload.keeps_experts_on_cpu, "Keep experts off the GPU")
      .variable = "BURRO_CPU_MOE";
}

}  // namespace burro::cli
