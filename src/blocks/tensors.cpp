#include "blocks/tensors.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

std::string full_name(std::string_view pattern, const TensorId& id) {
  const std::string name = fmt::format(fmt::runtime(pattern), id.layer, id.expert);
  return id.part.empty() ? name : fmt::format("{}.{}", name, id.part);
}

}  // namespace

Tensors::Tensors(const Checkpoint& checkpoint, TensorSpelling spelling)
    : checkpoint_(checkpoint), spelling_(std::move(spelling)) {
  const auto has_prefix = [this](const auto& entry) {
    return entry.first.starts_with(spelling_.base_prefix);
  };
  if (std::ranges::none_of(checkpoint.tensors, has_prefix)) {
    spelling_.base_prefix = "";
  }
}

bool Tensors::has(const TensorId& id) const {
  return checkpoint_.tensors.contains(stored_name(id));
}

int64_t Tensors::length(const TensorId& id) const {
  const Shape& shape = stored(id).shape();
  return shape.empty() ? 1 : shape.front();
}

Weight Tensors::get(const TensorId& id, const Shape& shape) {
  Weight weight = take(id, shape);
  keep(id, weight);
  return weight;
}

Weight Tensors::take(const TensorId& id, const Shape& shape) {
  const Weight& found = stored(id);
  const Shape expected = is_transposed(id) ? Shape(shape.rbegin(), shape.rend()) : shape;
  if (found.shape() != expected) {
    fail("{}: tensor {} has shape {}, but the model's settings call for {}",
         checkpoint_.path.string(), found.name(), to_string(found.shape()), to_string(expected));
  }
  if (!is_float(found.type()) && !is_quantized(found.type())) {
    fail("{}: tensor {} is {}, which is not a type for weights", checkpoint_.path.string(),
         found.name(), traits(found.type()).name);
  }
  used_.insert(stored_name(id));
  return is_transposed(id) ? transposed(found) : found;
}

void Tensors::keep(const TensorId& id, const Weight& weight) {
  const std::string name = full_name(id.name.gguf, id);
  const auto [entry, is_new] = kept_index_.try_emplace(name, kept_.size());
  if (is_new) {
    kept_.emplace_back(name, weight);
  } else {
    kept_[entry->second].second = weight;
  }
}

void Tensors::require_all_used() const {
  for (const auto& entry : checkpoint_.tensors) {
    const std::string& name = entry.first;
    const auto ends_name = [&](std::string_view ending) { return name.ends_with(ending); };
    if (!used_.contains(name) && std::ranges::none_of(spelling_.ignored, ends_name)) {
      fail("{}: tensor {} has no place in the model that the settings describe",
           checkpoint_.path.string(), name);
    }
  }
}

std::string Tensors::stored_name(const TensorId& id) const {
  if (checkpoint_.format == CheckpointFormat::gguf) {
    return full_name(id.name.gguf, id);
  }
  const std::string prefix(id.name.gguf == tensors::output.gguf ? "" : spelling_.base_prefix);
  std::string usual = prefix + full_name(id.name.hugging_face, id);
  const auto renamed = std::ranges::find(spelling_.renamed, id.name.gguf, &TensorName::gguf);
  if (renamed == spelling_.renamed.end() || checkpoint_.tensors.contains(usual)) {
    return usual;
  }
  return prefix + full_name(renamed->hugging_face, id);
}

const Weight& Tensors::stored(const TensorId& id) const {
  const auto found = checkpoint_.tensors.find(stored_name(id));
  if (found == checkpoint_.tensors.end()) {
    fail("{}: tensor {} is missing", checkpoint_.path.string(), stored_name(id));
  }
  return found->second;
}

bool Tensors::is_transposed(const TensorId& id) const {
  return checkpoint_.format == CheckpointFormat::hugging_face && id.part == "weight" &&
         std::ranges::count(spelling_.transposed, id.name.gguf, &TensorName::gguf) > 0;
}

}  // namespace burro
