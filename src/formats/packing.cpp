#include "formats/packing.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/error.hpp"
#include "formats/fp8.hpp"
#include "formats/mxfp4.hpp"
#include "formats/tensor_table.hpp"

namespace burro {
namespace {

constexpr std::string_view section = "quantization_config.";
constexpr int64_t max_block_side = std::numeric_limits<int32_t>::max();

constexpr auto known_forms = std::to_array<std::string_view>(
    {"fp8", "fbgemm_fp8", "compressed-tensors float-quantized", "modelopt FP8", "mxfp4"});

// For folders whose config.json does not say how they are packed.
struct TellingTensor {
  std::string_view suffix;
  std::string_view form;
};

constexpr auto telling_tensors = std::to_array<TellingTensor>({
    {".qweight", "GPTQ or AWQ"},
    {".weight_scale_2", "NVFP4"},
    {".weight_global_scale", "NVFP4"},
    {".weight_packed", "compressed-tensors"},
    {".absmax", "bitsandbytes"},
    {".SCB", "bitsandbytes"},
});

// These tell other engines how to round activations and the cache to FP8. Ours stay wider.
constexpr auto activation_scales = std::to_array<std::string_view>(
    {".input_scale", "activation_scale", ".q_scale", ".k_scale", ".v_scale", ".kv_scale"});

[[noreturn]] void reject_packing(const std::string& origin, std::string_view form) {
  fail("{} is quantized with {}, which is not supported; use the BF16 or FP8 model, or a GGUF file",
       origin, form);
}

// The section may be nested, as in text_config.quantization_config.
std::optional<std::string> find_key(const Metadata& config, std::string_view ending) {
  for (const auto& [key, value] : config.entries()) {
    if (key.find(section) != std::string::npos && key.ends_with(ending)) {
      return key;
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_name(const Metadata& config, std::string_view field) {
  const std::optional<std::string> key = find_key(config, fmt::format("{}{}", section, field));
  if (!key) {
    return std::nullopt;
  }
  const auto name = config.get<std::string>(*key);
  check_name(name, config.origin());
  return name;
}

// The method, and its variant where it has several.
std::string describe_form(const Metadata& config) {
  const std::string method = find_name(config, "quant_method").value_or("an unnamed method");
  const std::optional<std::string> variant =
      find_name(config, method == "compressed-tensors" ? "format" : "quant_algo");
  return variant ? fmt::format("{} {}", method, *variant) : method;
}

std::optional<ScaleBlock> find_stated_block(const Metadata& config) {
  std::optional<std::string> key = find_key(config, ".weight_block_size");
  if (!key) {
    key = find_key(config, ".weights.block_structure");
  }
  if (!key) {
    return std::nullopt;
  }
  const auto sides = config.get<std::vector<int64_t>>(*key);
  const auto is_sensible = [](int64_t side) { return side > 0 && side <= max_block_side; };
  if (sides.size() != 2 || !std::all_of(sides.begin(), sides.end(), is_sensible)) {
    fail("{}: {} must be two positive sizes, such as [128, 128]", config.origin(), *key);
  }
  return ScaleBlock{sides[0], sides[1]};
}

void reject_unknown_tensors(const Checkpoint& checkpoint) {
  for (const auto& [name, weight] : checkpoint.tensors) {
    for (const auto& [suffix, form] : telling_tensors) {
      if (name.ends_with(suffix)) {
        reject_packing(checkpoint.path.string(), form);
      }
    }
  }
}

template <class Predicate>
std::vector<Weight> tensors_where(const Checkpoint& checkpoint, const Predicate& is_wanted) {
  std::vector<Weight> weights;
  for (const auto& [name, weight] : checkpoint.tensors) {
    if (is_wanted(weight)) {
      weights.push_back(weight);
    }
  }
  return weights;
}

Weight take_scales(Checkpoint& checkpoint, const std::string& name, const Weight& codes) {
  auto entry = checkpoint.tensors.extract(name);
  if (entry.empty()) {
    fail("{} lacks tensor {}, the scales of {}; download the model again", checkpoint.path.string(),
         name, codes.name());
  }
  return std::move(entry.mapped());
}

void join_fp8(Checkpoint& checkpoint) {
  const auto is_fp8 = [](const Weight& weight) { return weight.type() == ElementType::f8_e4m3; };
  const std::vector<Weight> packed = tensors_where(checkpoint, is_fp8);
  if (packed.empty()) {
    return;
  }
  const std::optional<ScaleBlock> block = find_stated_block(checkpoint.settings);
  for (const Weight& codes : packed) {
    // Under either name, the scales multiply.
    const std::string plain = codes.name() + "_scale";
    const std::string name = checkpoint.tensors.contains(plain) ? plain : plain + "_inv";
    const Weight weight = scaled_fp8(codes, take_scales(checkpoint, name, codes), block);
    checkpoint.tensors.insert_or_assign(codes.name(), weight);
    checkpoint.from_fp8.push_back(codes.name());
  }
  std::erase_if(checkpoint.tensors, [](const auto& entry) {
    const auto ends_name = [&](std::string_view suffix) { return entry.first.ends_with(suffix); };
    return std::any_of(activation_scales.begin(), activation_scales.end(), ends_name);
  });
}

void join_mxfp4(Checkpoint& checkpoint) {
  static constexpr std::string_view suffix = "_blocks";
  const auto is_packed = [](const Weight& weight) { return weight.name().ends_with(suffix); };
  for (const Weight& codes : tensors_where(checkpoint, is_packed)) {
    const std::string name = codes.name().substr(0, codes.name().size() - suffix.size());
    const Weight exponents = take_scales(checkpoint, name + "_scales", codes);
    checkpoint.tensors.erase(codes.name());
    if (!checkpoint.tensors.emplace(name, joined_mxfp4(name, codes, exponents)).second) {
      fail("{} holds both {} and {}", checkpoint.path.string(), name, codes.name());
    }
  }
}

}  // namespace

void reject_unknown_packing(const Metadata& config) {
  if (config.lookup("quantization.bits") != nullptr) {
    reject_packing(config.origin(), "MLX");
  }
  if (!find_key(config, "")) {
    return;
  }
  const std::string form = describe_form(config);
  if (std::find(known_forms.begin(), known_forms.end(), form) == known_forms.end()) {
    reject_packing(config.origin(), form);
  }
  for (const auto& [key, value] : config.entries()) {
    if (key.find("quantization_config.transform_config.") != std::string::npos) {
      reject_packing(config.origin(), "rotated weights (transform_config)");
    }
  }
}

void join_packed_weights(Checkpoint& checkpoint) {
  reject_unknown_tensors(checkpoint);
  join_fp8(checkpoint);
  join_mxfp4(checkpoint);
}

}  // namespace burro
