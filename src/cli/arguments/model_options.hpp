#pragma once

#include <optional>
#include <string>

#include "api/model/model.hpp"
#include "cli/arguments/resource_options.hpp"

// The options that say which model to load, and how.
namespace burro::cli {

void add_model_name(Options& options, std::string& name);

Option& add_adapter_option(Options& options, ModelOptions& model);
void add_precise_option(Options& options, ModelOptions& model);

// Those two, all resources, and the options for the context, weights, cache and experts.
void add_engine_options(
    Options& options, ModelOptions& model,
    const char* context_help = "The most tokens in a sequence (default: the model's own)");

// The command then calls lead_pipeline if it is set.
void add_pipeline_option(Options& options, ModelOptions& model);

// --parallel, and the flags for speculation and for the cache of prompts.
void add_scheduling_options(Options& options, ModelOptions& model);

}  // namespace burro::cli
