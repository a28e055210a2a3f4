#include "cli/arguments/model_options.hpp"

#include "base/letters.hpp"
#include "tensor/codec.hpp"

namespace burro::cli {
namespace {

constexpr int64_t max_parallel = 256;

// "PATH" or "PATH:SCALE". A file's name may have a colon too.
AdapterChoice parse_adapter(const std::string& text) {
  std::error_code absent;
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || std::filesystem::exists(text, absent)) {
    return {text};
  }
  const double scale = parse_number(text.substr(colon + 1), -max_adapter_scale, max_adapter_scale);
  return {text.substr(0, colon), static_cast<float>(scale)};
}

void add_adapters(const std::string& text, std::vector<AdapterChoice>& adapters) {
  std::error_code absent;
  for (const std::string& part :
       std::filesystem::exists(text, absent) ? std::vector{text} : split_names(text)) {
    adapters.push_back(parse_adapter(part));
  }
  if (std::ssize(adapters) > max_adapters) {
    throw UsageError(fmt::format("there may be at most {} adapters", max_adapters));
  }
}

// Without calibration, the grid types and those of three levels would ruin a model.
bool rounds_well(ElementType type) {
  if (!has_codes(type)) {
    return is_float(type);
  }
  const CodeFormat format = code_format(type);
  return format.grid_elements == 0 && (format.code_bits > 2 || format.has_offsets);
}

// In any case. A mixture such as q4_k_m stands for its base type.
ElementType parse_weight_type(const std::string& text) {
  std::string name = in_lower_case(text);
  if (name.ends_with("_k_s") || name.ends_with("_k_m") || name.ends_with("_k_l")) {
    name.erase(name.rfind('_'));
  }
  std::string known;
  for (const TypeTraits& candidate : all_element_types()) {
    if (rounds_well(candidate.type)) {
      const std::string candidate_name = in_lower_case(std::string(candidate.name));
      if (candidate_name == name) {
        return candidate.type;
      }
      known += (known.empty() ? "" : ", ") + candidate_name;
    }
  }
  throw UsageError(fmt::format("'{}' is not one of {}", text, known));
}

CacheType parse_cache_type(const std::string& text) {
  const std::string name = in_lower_case(text);
  for (const CacheType type : {CacheType::f16, CacheType::q8, CacheType::q4}) {
    const std::string own(to_string(type));
    if (name == own || (type != CacheType::f16 && name == own + "_0")) {
      return type;
    }
  }
  throw UsageError(fmt::format("'{}' is not one of f16, q8, q4", text));
}

void add_cache_options(Options& options, ModelOptions& model) {
  options.add(
      {.names = "--cache-type",
       .placeholder = "TYPE",
       .help = "The type of cached keys and values: f16 (default), q8 or q4",
       .set = [&model](const std::string& text) { model.cache_type = parse_cache_type(text); },
       .variable = "BURRO_CACHE_TYPE"});
  options.add(
      {.names = "--cache-fallback",
       .placeholder = "TYPE",
       .help = "Go down as far as q8 or q4 for a text that would not fit otherwise",
       .set = [&model](const std::string& text) { model.cache_fallback = parse_cache_type(text); },
       .variable = "BURRO_CACHE_FALLBACK"});
}

}  // namespace

void add_model_name(Options& options, std::string& name) {
  options
      .text("MODEL", "MODEL", name,
            "A GGUF or ONNX file, a Hugging Face folder, org/repo[:quant], or a name from `burro "
            "list`")
      .required = true;
}

Option& add_adapter_option(Options& options, ModelOptions& model) {
  return options.add(
      {.names = "--lora",
       .placeholder = "PATH[:SCALE]",
       .help = "An adapter: a PEFT folder or a GGUF file; may be given more than once",
       .set = [&model](const std::string& text) { add_adapters(text, model.adapters); },
       .variable = "BURRO_LORA"});
}

void add_precise_option(Options& options, ModelOptions& model) {
  options.flag("--precise", model.precise, "Keep activations and cache in float32").variable =
      "BURRO_PRECISE";
}

void add_engine_options(Options& options, ModelOptions& model, const char* context_help) {
  add_resource_options(options, model.resources);
  add_power_options(options, model.resources.power);
  add_device_options(options, model.resources.device);
  options.integer("-c,--context", model.context, 0, INT32_MAX, context_help).variable =
      "BURRO_CONTEXT";
  options.add(
      {.names = "--quant",
       .placeholder = "TYPE",
       .help = "Quantize a float model as it loads: q8_0, q4_k, ...",
       .set = [&model](const std::string& text) { model.quantization = parse_weight_type(text); },
       .variable = "BURRO_QUANT"});
  add_cache_options(options, model);
  options.add(
      {.names = "--drop-experts",
       .placeholder = "SHARE",
       .help = "Skip experts with less than this share of the best one's weight; changes answers",
       .set = [&model](const std::string& text) { model.least_expert_share = parse_share(text); },
       .variable = "BURRO_DROP_EXPERTS"});
  add_adapter_option(options, model);
  add_precise_option(options, model);
  options.flag("--mapped", model.mapped, "Keep the weights in a file that processes share")
      .variable = "BURRO_MAPPED";
}

void add_pipeline_option(Options& options, ModelOptions& model) {
  options.flag("--pipeline", model.is_pipelined, "Share the layers among mpirun's processes")
      .variable = "BURRO_PIPELINE";
}

void add_scheduling_options(Options& options, ModelOptions& model) {
  SchedulerOptions& scheduling = model.scheduling;
  options
      .integer("--parallel", scheduling.most_running, 1, max_parallel,
               "The most requests that run at once (default 16)")
      .variable = "BURRO_PARALLEL";
  options
      .text("--draft", "MODEL", model.draft, "A smaller model of the same family, to guess ahead")
      .variable = "BURRO_DRAFT";
  options.add({.names = "--no-lookup",
               .help = "Do not guess ahead from earlier text",
               .set = [&](const std::string& text) { scheduling.looks_up = !parse_boolean(text); },
               .variable = "BURRO_NO_LOOKUP"});
  options.add(
      {.names = "--cache-memory",
       .placeholder = "SIZE",
       .help = "The most memory for earlier prompts; 0 keeps none",
       .set = [&](const std::string& text) { scheduling.cache_bytes = parse_size(text, true); },
       .variable = "BURRO_CACHE_MEMORY"});
  options
      .text("--cache-dir", "DIR", scheduling.disk_cache.folder, "Keep prompts in this folder too")
      .variable = "BURRO_CACHE_DIR";
  options.add(
      {.names = "--cache-disk",
       .placeholder = "SIZE",
       .help = "The most that it may hold (default 8G)",
       .set =
           [&](const std::string& text) { scheduling.disk_cache.limit_bytes = parse_size(text); },
       .variable = "BURRO_CACHE_DISK"});
}

}  // namespace burro::cli
