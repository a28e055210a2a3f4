#include "cli/model_options.hpp"

#include <cmath>
#include <cstdlib>

#include "base/letters.hpp"

namespace burro::cli {
namespace {

constexpr int max_threads = 1024;
constexpr double max_memory_bytes = 1e18;

// As in GNU's tools: G and GiB are powers of 1024, and GB of 1000. Returns 0 for what is no unit.
double bytes_per(const std::string& unit) {
  if (unit.empty() || unit == "b") {
    return 1;
  }
  const size_t prefix = std::string_view("kmgt").find(unit.front());
  const std::string rest = unit.substr(1);
  if (prefix == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) {
    return 0;
  }
  return std::pow(rest == "b" ? 1000 : 1024, prefix + 1);
}

int64_t parse_size(const std::string& text) {
  char* unit = nullptr;
  const double amount = std::strtod(text.c_str(), &unit);
  const double bytes = amount * bytes_per(in_lower_case(*unit == ' ' ? unit + 1 : unit));
  const bool in_range = bytes >= 1 && bytes <= max_memory_bytes;
  if (!in_range) {
    throw UsageError(fmt::format("'{}' is not a size such as 512M or 1.5G", text));
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace

void add_model_name(Options& options, std::string& name) {
  options
      .text("MODEL", "MODEL", name,
            "A GGUF file, a Hugging Face folder, or a hub name: org/repo[:quant]")
      .required = true;
}

void add_resource_options(Options& options, ModelOptions& model) {
  options
      .integer("-t,--threads", model.threads, 1, max_threads, "Threads (default: see `burro info`)")
      .variable = "BURRO_THREADS";
  options.add({.names = "--memory",
               .placeholder = "SIZE",
               .help = "The most memory to use, such as 4G",
               .set = [&model](const std::string& text) { model.memory_bytes = parse_size(text); },
               .variable = "BURRO_MEMORY"});
}

void add_engine_options(Options& options, ModelOptions& model, const char* context_help) {
  add_resource_options(options, model);
  options.integer("-c,--context", model.context, 0, INT32_MAX, context_help).variable =
      "BURRO_CONTEXT";
  options.add(
      {.names = "--quant",
       .placeholder = "TYPE",
       .help = "Quantize a float model as it loads: q8_0, q4_k, ...",
       .set = [&model](const std::string& text) { model.quantization = parse_weight_type(text); },
       .variable = "BURRO_QUANT"});
  options.flag("--precise", model.precise, "Keep activations and cache in float32").variable =
      "BURRO_PRECISE";
}

ElementType parse_weight_type(const std::string& text) {
  std::string name = in_lower_case(text);
  if (name.ends_with("_k_s") || name.ends_with("_k_m") || name.ends_with("_k_l")) {
    name.erase(name.rfind('_'));
  }
  std::string known;
  for (const TypeTraits& candidate : all_element_types()) {
    if (is_float(candidate.type) || is_quantized(candidate.type)) {
      const std::string candidate_name = in_lower_case(std::string(candidate.name));
      if (candidate_name == name) {
        return candidate.type;
      }
      known += (known.empty() ? "" : ", ") + candidate_name;
    }
  }
  throw UsageError(fmt::format("'{}' is not one of {}", text, known));
}

}  // namespace burro::cli
