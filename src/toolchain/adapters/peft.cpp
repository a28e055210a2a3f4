#include "toolchain/adapters/peft.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/atomic_file.hpp"
#include "base/error.hpp"
#include "formats/json.hpp"
#include "formats/safetensors.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* config_name = "adapter_config.json";
constexpr const char* weights_name = "adapter_model.safetensors";
constexpr std::string_view wrapper_prefix = "base_model.model.";
constexpr std::string_view down_suffix = ".lora_A.weight";
constexpr std::string_view up_suffix = ".lora_B.weight";

// Each makes the adapter more than a sum of products, or needs a base that PEFT changed.
constexpr std::array unimplemented_settings{
    "use_dora",     "lora_bias",         "use_qalora",
    "use_bdlora",   "layer_replication", "arrow_config",
    "loftq_config", "target_parameters", "alora_invocation_tokens"};

constexpr std::array<std::string_view, 4> other_media{"vision", "visual", "audio", "multi_modal"};

void check_config(const Json& config, const fs::path& path) {
  if (!config.is_object() || config.value("peft_type", Json("LORA")) != "LORA") {
    fail("{} does not describe a LoRA adapter", path.string());
  }
  for (const char* name : unimplemented_settings) {
    if (const Json value = config.value(name, Json()); !value.empty() && value != false) {
      fail("{}: the setting {} is not implemented", path.string(), name);
    }
  }
  const Json start = config.value("init_lora_weights", Json(true));
  if (!start.is_boolean() && start != "gaussian" && start != "eva" && start != "orthogonal") {
    fail("{}: init_lora_weights {} needs a changed base model; save the adapter as plain LoRA",
         path.string(), start.dump());
  }
}

double alpha_from(const Json& value, const fs::path& path) {
  if (!value.is_number() || !std::isfinite(value.get<double>())) {
    fail("{}: lora_alpha and each entry of alpha_pattern must be a number", path.string());
  }
  return value.get<double>();
}

std::string module_of(std::string_view tensor) {
  if (!tensor.ends_with(down_suffix) && !tensor.ends_with(up_suffix)) {
    fail("tensor {} is not part of plain LoRA on a linear layer", tensor);
  }
  tensor.remove_suffix(down_suffix.size());
  tensor.remove_prefix(tensor.starts_with(wrapper_prefix) ? wrapper_prefix.size() : 0);
  return std::string(tensor);
}

std::map<std::string, LowRank> pairs_of(const TensorMap& tensors) {
  std::map<std::string, LowRank> pairs;
  for (const auto& entry : tensors) {
    const std::string& name = entry.first;
    if (is_for_other_media(name)) {
      continue;
    }
    const std::string module = module_of(name);
    const std::string stem = name.substr(0, name.size() - down_suffix.size());
    const auto down = tensors.find(stem + std::string(down_suffix));
    const auto up = tensors.find(stem + std::string(up_suffix));
    if (down == tensors.end() || up == tensors.end()) {
      fail("tensor {} is not one of a pair", name);
    }
    pairs.emplace(module, LowRank{down->second, up->second});
  }
  return pairs;
}

float factor_of(const PeftAdapter& peft, std::string_view module, int64_t rank) {
  const auto own = std::ranges::find_if(
      peft.alphas, [&](const auto& entry) { return ends_with_part(module, entry.first); });
  const double alpha = own == peft.alphas.end() ? peft.alpha : own->second;
  return static_cast<float>(alpha / (peft.divides_by_root ? std::sqrt(rank) : rank));
}

// Some rows of a GGUF matrix that are made from one module's.
struct Target {
  std::string tensor;
  int64_t first_row;
  const FolderMatrix* matrix;
};

using Targets = std::multimap<std::string_view, Target>;  // by module, without its prefix

Targets targets_in(const FolderMatrices& matrices) {
  Targets targets;
  for (const auto& [tensor, parts] : matrices) {
    for (const auto& [first_row, matrix] : parts) {
      for (const std::string_view module :
           std::set<std::string_view>(matrix.modules.begin(), matrix.modules.end())) {
        targets.emplace(module, Target{tensor, first_row, &matrix});
      }
    }
  }
  return targets;
}

std::string_view without_prefix(std::string_view module, const Targets& targets) {
  while (!module.empty() && !targets.contains(module)) {
    module.remove_prefix(std::min(module.find('.'), module.size() - 1) + 1);
  }
  return module;
}

// With `up` as tall as the whole GGUF matrix.
LowRank in_gguf_order(const LowRank& change, const Target& target, int64_t rows, float factor) {
  const FolderMatrix& matrix = *target.matrix;
  const Weight down =
      matrix.columns.empty() ? change.down : reordered_columns(change.down, matrix.columns);
  const Weight up = matrix.rows.empty() ? change.up : reordered(change.up, matrix.rows);
  std::vector<float> all(rows * up.columns());
  std::ranges::copy(scaled_copy(up, factor).to_floats(), &all[target.first_row * up.columns()]);
  return {scaled_copy(down, 1), Weight::from_floats(up.name(), {rows, up.columns()}, all)};
}

Weight one_above_the_other(const Weight& upper, const Weight& lower) {
  std::vector<float> values = upper.to_floats();
  std::ranges::copy(lower.to_floats(), std::back_inserter(values));
  return Weight::from_floats(upper.name(), {upper.rows() + lower.rows(), upper.columns()}, values);
}

// Its rank is that of both together.
LowRank sum_of(const LowRank& first, const LowRank& second) {
  const Weight up = transposed(one_above_the_other(transposed(first.up), transposed(second.up)));
  return {one_above_the_other(first.down, second.down), scaled_copy(up, 1)};
}

}  // namespace

std::optional<fs::path> find_peft_folder(const fs::path& path) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) {
    return path;
  }
  const bool is_its_file = path.filename() == config_name || path.filename() == weights_name;
  return is_its_file ? std::optional(fs::absolute(path).parent_path()) : std::nullopt;
}

PeftAdapter read_peft(const fs::path& folder) {
  constexpr int usual_alpha = 8;
  const fs::path path = folder / config_name;
  const Json config = read_json(path);
  check_config(config, path);
  PeftAdapter adapter{.alpha = alpha_from(config.value("lora_alpha", Json(usual_alpha)), path),
                      .divides_by_root = config.value("use_rslora", Json()) == true};
  const Json patterns = config.value("alpha_pattern", Json());
  for (const auto& entry : patterns.items()) {
    if (entry.key().find_first_of("^$*+?[](){}|\\") != std::string::npos) {
      fail("{}: alpha_pattern may hold names, but not the pattern {}", path.string(), entry.key());
    }
    adapter.alphas[entry.key()] = alpha_from(entry.value(), path);
  }
  Checkpoint file{CheckpointFormat::hugging_face, folder};
  read_safetensors(folder / weights_name, file);
  adapter.tensors = std::move(file.tensors);
  return adapter;
}

void write_peft(const fs::path& folder, const PeftAdapter& adapter) {
  const std::map<std::string, LowRank> pairs = pairs_of(adapter.tensors);
  Json modules = Json::array();
  for (const auto& [module, change] : pairs) {
    modules.push_back(module);
  }
  const Json config{{"peft_type", "LORA"},
                    {"task_type", "CAUSAL_LM"},
                    {"base_model_name_or_path", adapter.base_model},
                    {"r", pairs.begin()->second.up.columns()},
                    {"lora_alpha", adapter.alpha},
                    {"lora_dropout", 0.0},
                    {"bias", "none"},
                    {"fan_in_fan_out", adapter.has_transposed_base},
                    {"target_modules", modules}};
  AtomicFile file(folder / config_name);
  file.write(config.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  write_safetensors(folder / weights_name, adapter.tensors);
  file.commit();
}

Adapter fit_to_model(const PeftAdapter& peft, const GgufModel& model) {
  const FolderMatrices& matrices = model.folder_matrices();
  if (matrices.empty()) {
    fail("PEFT's adapters are not implemented for {}", model.description().architecture);
  }
  const Targets targets = targets_in(matrices);
  Adapter adapter;
  for (const auto& [module, change] : pairs_of(peft.tensors)) {
    auto [next, end] = targets.equal_range(without_prefix(module, targets));
    if (next == end) {
      fail("this model has no matrix {} that an adapter can change; is it for another?", module);
    }
    for (; next != end; ++next) {
      const Target& target = next->second;
      const Weight& weight = model.tensor(target.tensor);
      check_shapes(change, target.matrix->row_count, weight.columns(), module);
      const LowRank own = in_gguf_order(change, target, weight.rows(),
                                        factor_of(peft, module, change.up.columns()));
      if (const auto [entry, is_first] = adapter.changes.emplace(target.tensor, own); !is_first) {
        entry->second = sum_of(entry->second, own);
      }
    }
  }
  return adapter;
}

bool is_for_other_media(std::string_view tensor) {
  return std::ranges::any_of(
      other_media, [&](std::string_view part) { return tensor.find(part) != tensor.npos; });
}

bool ends_with_part(std::string_view module, std::string_view end) {
  return module.ends_with(end) &&
         (module.size() == end.size() || module[module.size() - end.size() - 1] == '.');
}

std::string peft_down_name(std::string_view module) {
  return fmt::format("{}{}{}", wrapper_prefix, module, down_suffix);
}

std::string peft_up_name(std::string_view module) {
  return fmt::format("{}{}{}", wrapper_prefix, module, up_suffix);
}

}  // namespace burro
