#pragma once

#include <optional>
#include <string>

#include "api/model.hpp"
#include "cli/options.hpp"

// The arguments that several commands share.
namespace burro::cli {

void add_model_name(Options& options, std::string& name);

// --threads and --memory
void add_resource_options(Options& options, ModelOptions& model);

// Those, and --context, --quant and --precise.
void add_engine_options(
    Options& options, ModelOptions& model,
    const char* context_help = "The most tokens in a sequence (default: the model's own)");

// A float or quantized type, in any case. A mixture such as q4_k_m stands for its base type.
ElementType parse_weight_type(const std::string& text);

}  // namespace burro::cli
