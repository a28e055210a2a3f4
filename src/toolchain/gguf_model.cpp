#include "toolchain/gguf_model.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "engine/sampling/sampling_defaults.hpp"
#include "formats/gguf_writer.hpp"
#include "models/reranker.hpp"
#include "models/sentence_modules.hpp"
#include "tensor/stack.hpp"
#include "tensor/views.hpp"
#include "text/template/chat_template.hpp"
#include "text/template/rerank_prompt.hpp"
#include "text/tokenizer/description.hpp"
#include "text/tokenizer/tokenizer.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

ModelOutput purpose_of(const Checkpoint& checkpoint) {
  if (is_yes_or_no_reranker(checkpoint)) {
    return ModelOutput::classes;
  }
  return has_sentence_modules(checkpoint) ? ModelOutput::embedding : ModelOutput::tokens;
}

ModelDescription describe_for_gguf(const Checkpoint& checkpoint) {
  ModelDescription model = describe_model(checkpoint, purpose_of(checkpoint));
  if (!model.fits_gguf) {
    fail("{} has dense layers, truncate_dim or a pooling that GGUF cannot describe; use the folder",
         checkpoint.path.string());
  }
  return model;
}

// GGUF can close a text only with EOS. Qwen3-Embedding names its chat model's, but adds another.
Tokenizer tokenizer_for_gguf(const Checkpoint& checkpoint) {
  Tokenizer original = load_tokenizer(checkpoint);
  const std::vector<Token> closing = original.description().frames.trailing();
  if (!has_sentence_modules(checkpoint) || closing.size() != 1 ||
      closing.front() == original.eos()) {
    return original;
  }
  tokenizer::Description description = original.description();
  description.special.eos = closing.front();
  return Tokenizer(std::move(description));
}

Checkpoint contents_of(const Checkpoint& source, const ModelDescription& model) {
  Checkpoint contents{CheckpointFormat::gguf, source.path, Metadata(source.path.string())};
  contents.settings.set("general.architecture", model.architecture);
  contents.settings.set("general.type", std::string("model"));
  for (const auto& [key, value] : model.gguf_settings.entries()) {
    contents.settings.set(key, value);
  }
  for (const auto& [name, weight] : model.gguf_tensors) {
    const bool is_widened = model.unrounded_tensors.contains(name) && !is_quantized(weight.type());
    const Weight kept = is_widened ? converted(weight, ElementType::f32) : weight;
    contents.tensors.emplace(name, relabelled(kept, name, kept.shape()));
  }
  return contents;
}

}  // namespace

GgufModel::GgufModel(Checkpoint source, int64_t context)
    : source_(std::move(source)), context_(context), contents_(source_) {
  if (source_.format != CheckpointFormat::gguf) {
    const ModelDescription folder = describe_for_gguf(source_);
    contents_ = contents_of(source_, folder);
    unrounded_ = folder.unrounded_tensors;
  }
  description_ = describe_model(contents_, ModelOutput::tokens, context_, &folder_matrices_);
  unrounded_.insert(description_.unrounded_tensors.begin(), description_.unrounded_tensors.end());
}

GgufModel GgufModel::with(Checkpoint contents) const {
  GgufModel changed = *this;
  changed.contents_ = std::move(contents);
  for (auto& [name, weight] : changed.contents_.tensors) {
    weight = weight.name() == name ? weight : relabelled(weight, name, weight.shape());
  }
  changed.description_ =
      describe_model(changed.contents_, ModelOutput::tokens, context_, &changed.folder_matrices_);
  return changed;
}

int64_t GgufModel::bytes() const {
  int64_t total = 0;
  for (const auto& [name, weight] : contents_.tensors) {
    total += weight.bytes();
  }
  return total;
}

std::optional<WeightSource> GgufModel::trace(const Weight& weight) const {
  const auto stored = contents_.tensors.find(weight.name());
  if (stored == contents_.tensors.end()) {
    return std::nullopt;
  }
  WeightSource source{stored->first};
  for (int64_t row = 0; row < weight.rows(); ++row) {
    std::optional<RowOrigin> place = RowOrigin{&weight, row};
    while (place && place->weight->identity() != stored->second.identity()) {
      place = place->weight->origin(place->row);
    }
    if (!place) {
      return std::nullopt;
    }
    source.rows.push_back(place->row);
  }
  return source;
}

std::string GgufModel::key(std::string_view name) const {
  return fmt::format("{}.{}", contents_.settings.get<std::string>("general.architecture"), name);
}

Metadata GgufModel::header() const {
  Metadata header = contents_.settings;
  if (source_.format == CheckpointFormat::gguf) {
    return header;
  }
  export_sampling_defaults(source_, header);
  export_to_gguf(tokenizer_for_gguf(source_), header, description_.vocabulary_size);
  write_chat_template_keys(source_, header);
  if (is_yes_or_no_reranker(source_)) {
    const SentenceInputs inputs = describe_for_gguf(source_).inputs;
    const auto instruction = inputs.prompts.find(inputs.default_prompt);
    RerankPrompt(source_, instruction == inputs.prompts.end() ? "" : instruction->second)
        .write_to(header);
  }
  return header;
}

NamedWeights GgufModel::tensors_in_order() const {
  NamedWeights tensors(contents_.tensors.begin(), contents_.tensors.end());
  std::ranges::stable_sort(tensors, {}, [](const auto& named) { return layer_of(named.first); });
  return tensors;
}

void GgufModel::write(const fs::path& path, std::string_view activity) const {
  Progress progress(activity, bytes(), Progress::Unit::bytes);
  write_gguf(path, header(), tensors_in_order(), [&](int64_t count) { progress.advance(count); });
}

std::optional<int64_t> layer_of(std::string_view tensor) {
  constexpr std::string_view prefix = "blk.";
  int64_t layer = 0;
  const bool has_layer =
      tensor.starts_with(prefix) &&
      std::from_chars(tensor.data() + prefix.size(), tensor.data() + tensor.size(), layer).ec ==
          std::errc();
  return has_layer ? std::optional(layer) : std::nullopt;
}

}  // namespace burro
