#include "cli/model_options.hpp"

#include <fmt/ranges.h>

#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>

#include "base/letters.hpp"
#include "platform/cores.hpp"
#include "tensor/codec.hpp"

namespace burro::cli {
namespace {

constexpr double max_memory_bytes = 1e18;
constexpr int64_t max_parallel = 256;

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

PowerMode parse_power_mode(const std::string& text) {
  if (const std::optional<PowerMode> mode = find_power_mode(in_lower_case(text))) {
    return *mode;
  }
  throw UsageError(fmt::format("'{}' is not one of {}", text, fmt::join(power_mode_names, ", ")));
}

void add_cap_option(Options& options, const PowerCap& cap, PowerSettings& settings) {
  std::string flag = fmt::format("--{}", cap.name);
  std::string variable = fmt::format("BURRO_{}", cap.name);
  std::ranges::replace(flag, '_', '-');
  std::ranges::transform(variable, variable.begin(),
                         [](char letter) { return std::toupper(letter); });
  options.number(flag.c_str(), settings.*cap.value, cap.lowest, cap.highest, cap.help).variable =
      variable;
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
               .variable = "BURRO_GPU_LAYERS"});
  options.flag("--cpu-moe", device.offload.keeps_experts_on_cpu, "Keep experts off the GPU")
      .variable = "BURRO_CPU_MOE";
}

}  // namespace

int64_t parse_size(const std::string& text, bool allows_zero) {
  char* unit = nullptr;
  const double amount = std::strtod(text.c_str(), &unit);
  const double bytes = amount * bytes_per(in_lower_case(*unit == ' ' ? unit + 1 : unit));
  const bool in_range = (bytes >= 1 || (allows_zero && text == "0")) && bytes <= max_memory_bytes;
  if (!in_range) {
    throw UsageError(fmt::format("'{}' is not a size such as 512M or 1.5G", text));
  }
  return static_cast<int64_t>(bytes);
}

double parse_share(const std::string& text) {
  constexpr double most = 0.99;
  if (text.ends_with('%')) {
    return parse_number(text.substr(0, text.size() - 1), 0, 100 * most) / 100;
  }
  try {
    return parse_number(text, 0, most);
  } catch (const UsageError&) {
    throw UsageError(fmt::format("'{}' is not a share such as 25% or 0.25", text));
  }
}

void add_model_name(Options& options, std::string& name) {
  options
      .text("MODEL", "MODEL", name,
            "A GGUF or ONNX file, a Hugging Face folder, org/repo[:quant], or a name from `burro "
            "list`")
      .required = true;
}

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
