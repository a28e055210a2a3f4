#include "models/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "blocks/attention.hpp"
#include "models/architecture.hpp"

namespace burro {
namespace {

constexpr std::array all_architectures{
    architectures::gpt2,     architectures::llama, architectures::qwen2,
    architectures::qwen2moe, architectures::qwen3, architectures::qwen3moe,
};

Architecture find_architecture(const Checkpoint& checkpoint) {
  const bool is_gguf = checkpoint.format == CheckpointFormat::gguf;
  const auto wanted =
      checkpoint.settings.get<std::string>(is_gguf ? "general.architecture" : "model_type");
  std::vector<std::string_view> known;
  for (const auto make : all_architectures) {
    Architecture architecture = make();
    const std::vector names = is_gguf ? std::vector{architecture.name} : architecture.model_types;
    if (std::ranges::count(names, wanted) > 0) {
      return architecture;
    }
    known.insert(known.end(), names.begin(), names.end());
  }
  fail("{}: unknown architecture \"{}\"; burro runs {}", checkpoint.settings.origin(), wanted,
       fmt::join(known, ", "));
}

}  // namespace

ModelDescription describe_model(const Checkpoint& checkpoint) {
  const Architecture architecture = find_architecture(checkpoint);
  Settings settings(checkpoint, architecture.name, architecture.respelled_keys);
  Tensors tensors(checkpoint, architecture.tensor_spelling);
  GraphBuilder builder;

  settings.size(keys::context_length, architecture.usual_context_length, max_context_length);
  const ValueId logits = architecture.build({settings, tensors, builder});
  tensors.require_all_used();

  const int64_t vocabulary_size = builder.width(logits);
  return {
      .architecture = std::string(architecture.name),
      .graph = builder.finish(logits),
      .context_length = usable_context(settings),
      .vocabulary_size = vocabulary_size,
      .gguf_settings = settings.kept(),
      .gguf_tensors = tensors.kept(),
  };
}

}  // namespace burro
