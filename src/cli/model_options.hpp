#pragma once

#include <optional>
#include <string>

#include "api/model.hpp"
#include "cli/options.hpp"

// The arguments that several commands share.
namespace burro::cli {

// "512M", "1.5GB". Throws a UsageError.
int64_t parse_size(const std::string& text, bool allows_zero = false);

// "25%" or "0.25": from 0 to below 1.
double parse_share(const std::string& text);

void add_model_name(Options& options, std::string& name);

void add_memory_option(Options& options, Resources& resources);

// That, and --threads.
void add_resource_options(Options& options, Resources& resources);

// --power, its caps, --cpufreq and --sysfs-root.
void add_power_options(Options& options, GovernorOptions& power);

Option& add_adapter_option(Options& options, ModelOptions& model);
void add_precise_option(Options& options, ModelOptions& model);

// All of them, and those for the device, the context, the weights, the cache and the experts.
void add_engine_options(
    Options& options, ModelOptions& model,
    const char* context_help = "The most tokens in a sequence (default: the model's own)");

// The command then calls lead_pipeline if it is set.
void add_pipeline_option(Options& options, ModelOptions& model);

// --parallel, and the flags for speculation and for the cache of prompts.
void add_scheduling_options(Options& options, ModelOptions& model);

}  // namespace burro::cli
