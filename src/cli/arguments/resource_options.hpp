#pragma once

#include "api/machine/host.hpp"
#include "cli/arguments/options.hpp"

// The options that say how much of the machine a command may use.
namespace burro::cli {

void add_memory_option(Options& options, Resources& resources);

// That, and --threads.
void add_resource_options(Options& options, Resources& resources);

// --power, its caps, --cpufreq and --sysfs-root.
void add_power_options(Options& options, GovernorOptions& power);

// --device, --gpu-layers and --cpu-moe.
void add_device_options(Options& options, DeviceOptions& device);

}  // namespace burro::cli
