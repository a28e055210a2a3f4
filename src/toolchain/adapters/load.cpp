#include "toolchain/adapters/load.hpp"

#include <set>

#include "base/error.hpp"
#include "formats/gguf.hpp"
#include "toolchain/adapters/peft.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view gguf_down_suffix = ".lora_a";
constexpr std::string_view gguf_up_suffix = ".lora_b";

void check_gguf_header(const GgufModel& model, const Metadata& settings) {
  if (settings.find<std::string>("adapter.type") != "lora") {
    fail("it is no LoRA adapter");
  }
  const auto architecture = settings.get<std::string>("general.architecture");
  if (architecture != model.description().architecture) {
    fail("it is for a model of the architecture {}, and this is {}", architecture,
         model.description().architecture);
  }
  if (settings.lookup("adapter.alora.invocation_tokens") != nullptr) {
    fail("it is an activated LoRA, which is not implemented");
  }
}

Adapter read_gguf_adapter(const GgufModel& model, const Checkpoint& file) {
  check_gguf_header(model, file.settings);
  const double alpha = file.settings.find<double>("adapter.lora.alpha").value_or(0);
  Adapter adapter;
  for (const auto& [name, weight] : file.tensors) {
    const std::string target = name.substr(0, name.rfind('.'));
    const auto down = file.tensors.find(target + std::string(gguf_down_suffix));
    const auto up = file.tensors.find(target + std::string(gguf_up_suffix));
    if (down == file.tensors.end() || up == file.tensors.end()) {
      fail("tensor {} is not one of a pair", name);
    }
    if (!model.contents().tensors.contains(target)) {
      fail("it is for another model: this one has no tensor {}", target);
    }
    if (name.ends_with(gguf_up_suffix)) {
      const Weight& matrix = model.tensor(target);
      check_shapes({down->second, weight}, matrix.rows(), matrix.columns(), target);
      const auto factor = static_cast<float>(alpha == 0 ? 1 : alpha / weight.columns());
      adapter.changes.emplace(target,
                              LowRank{scaled_copy(down->second, 1), scaled_copy(weight, factor)});
    }
  }
  return adapter;
}

void check_all_are_products(const GgufModel& model, const Adapter& adapter) {
  std::set<std::string> products;
  for (const auto& [id, source] : product_weights(model, model.description().graph)) {
    products.insert(source.tensor);
  }
  for (const auto& [name, change] : adapter.changes) {
    if (!products.contains(name) || name.starts_with(tensors::token_embedding.gguf)) {
      fail(
          "it changes {}, and adapters of embeddings, experts and absorbed matrices are not "
          "implemented",
          name);
    }
  }
  if (adapter.changes.empty()) {
    fail("it changes nothing in this model");
  }
}

Adapter load_adapter(const GgufModel& model, const AdapterChoice& choice) {
  const std::optional<fs::path> folder = find_peft_folder(choice.path);
  const std::optional<PeftAdapter> peft = folder ? std::optional(read_peft(*folder)) : std::nullopt;
  const std::optional<Checkpoint> file =
      folder ? std::nullopt : std::optional(open_gguf(choice.path, CheckpointParts::everything));
  try {
    Adapter adapter = peft ? fit_to_model(*peft, model) : read_gguf_adapter(model, *file);
    check_all_are_products(model, adapter);
    adapter.scale = choice.scale;
    return adapter;
  } catch (const Error& error) {
    fail("the adapter {} cannot be used: {}", choice.path.string(), error.what());
  }
}

}  // namespace

std::vector<Adapter> load_adapters(const GgufModel& model, std::span<const AdapterChoice> choices) {
  std::vector<Adapter> adapters;
  for (const AdapterChoice& choice : choices) {
    adapters.push_back(load_adapter(model, choice));
  }
  return adapters;
}

}  // namespace burro
