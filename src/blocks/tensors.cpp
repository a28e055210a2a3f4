#include "blocks/tensors.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

std::string full_name(std::string_view pattern, const TensorId& id) {
  const std::string name = fmt::format(fmt::runtime(pattern), id.layer, id.expert);
  return id.part.empty() ? name : fmt::format("{}.{}", name, id.part);
}

// Where multimodal checkpoints have their text model, and what then comes before the head.
constexpr std::string_view text_model = "language_model.";
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> text_model_prefixes{{
    {"model.language_model.", ""},
    {"language_model.model.", text_model},
    {text_model, ""},
}};

// How many first characters `name` shares with any tensor's name.
size_t likeness(const Checkpoint& checkpoint, std::string_view name) {
  const auto shared_with = [name](const std::string& other) -> size_t {
    return std::ranges::mismatch(name, other).in1 - name.begin();
  };
  const auto next = checkpoint.tensors.lower_bound(name);
  return std::max(next == checkpoint.tensors.end() ? 0 : shared_with(next->first),
                  next == checkpoint.tensors.begin() ? 0 : shared_with(std::prev(next)->first));
}

// Of a missing tensor's spellings, the one whose end and start are most like those of the others.
std::string likeliest(const Checkpoint& checkpoint, const std::vector<std::string>& names) {
  return std::ranges::max(names, {}, [&](const std::string& name) {
    const size_t number = name.find_last_of("0123456789", name.rfind('.', name.rfind('.') - 1));
    const std::string ending = number == name.npos ? name : name.substr(number + 1);
    const bool has_sibling = std::ranges::any_of(
        checkpoint.tensors, [&](const auto& other) { return other.first.ends_with(ending); });
    return std::pair(has_sibling, likeness(checkpoint, name));
  });
}

bool are_alike(Shape left, Shape right) {
  std::erase(left, 1);
  std::erase(right, 1);
  const bool is_flat = left.size() == 1 || right.size() == 1;
  return left == right || (is_flat && element_count(left) == element_count(right));
}

[[noreturn]] void refuse_shape(const Checkpoint& checkpoint, const Weight& found,
                               const Shape& expected) {
  fail("{}: tensor {} has shape {}, but the model's settings call for {}", checkpoint.path.string(),
       found.name(), to_string(found.shape()), to_string(expected));
}

}  // namespace

Tensors::Tensors(const Checkpoint& checkpoint, TensorSpelling spelling)
    : checkpoint_(checkpoint), spelling_(std::move(spelling)) {
  std::vector prefixes(text_model_prefixes.begin(), text_model_prefixes.end());
  for (const std::string_view prefix : spelling_.base_prefixes) {
    prefixes.emplace_back(prefix, "");
  }
  for (const auto& [base, outside] : prefixes) {
    if (likeness(checkpoint, base) == base.size()) {
      base_prefix_ = base;
      outer_prefix_ = outside;
      break;
    }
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
    refuse_shape(checkpoint_, found, expected);
  }
  if (!is_float(found.type()) && !is_quantized(found.type())) {
    fail("{}: tensor {} is {}, which is not a type for weights", checkpoint_.path.string(),
         found.name(), traits(found.type()).name);
  }
  if (used_.insert(stored_name(id)).second && shape.size() == 2 && id.part == "weight") {
    provenances_[full_name(id.name.gguf, id)].try_emplace(0, Provenance{id, shape.front()});
  }
  return is_transposed(id) ? transposed(found) : found;
}

Weight Tensors::get_floats(const TensorId& id, const Shape& shape, Mapping to_gguf) {
  Weight weight = take_floats(id, shape, to_gguf);
  keep_floats(id, weight);
  return weight;
}

Weight Tensors::take_floats(const TensorId& id, const Shape& shape, Mapping to_gguf) {
  const Weight& found = stored(id);
  if (!are_alike(found.shape(), shape)) {
    refuse_shape(checkpoint_, found, shape);
  }
  std::vector<float> values = take(id, found.shape()).to_floats();
  if (to_gguf != nullptr && checkpoint_.format != CheckpointFormat::gguf) {
    std::ranges::transform(values, values.begin(), to_gguf);
  }
  return Weight::from_floats(found.name(), shape, values);
}

void Tensors::keep_floats(TensorId id, const Weight& weight) {
  id.name.traits |= TensorTraits::unrounded;
  keep(id, weight);
}

void Tensors::ignore(const TensorId& id) {
  used_.insert(stored_name(id));
}

void Tensors::ignore_layer(int64_t layer) {
  ignored_prefixes_.insert(checkpoint_.format == CheckpointFormat::gguf
                               ? fmt::format("blk.{}.", layer)
                               : fmt::format("{}layers.{}.", base_prefix_, layer));
}

void Tensors::keep(const TensorId& id, const Weight& weight) {
  const std::string name = full_name(id.name.gguf, id);
  // Other readers of GGUF need vectors in F32 too.
  if ((id.name.traits & TensorTraits::unrounded) != 0 || weight.rows() == 1) {
    unrounded_.insert(name);
  }
  const auto [entry, is_new] = kept_index_.try_emplace(name, kept_.size());
  if (is_new) {
    kept_.emplace_back(name, weight);
  } else {
    kept_[entry->second].second = weight;
  }
}

const Weight& Tensors::kept_weight(const TensorId& id) const {
  return kept_[kept_index_.at(full_name(id.name.gguf, id))].second;
}

void Tensors::note_rows(const TensorId& id, const TensorName& source, int64_t row_count,
                        std::vector<int64_t> rows, int64_t first_row) {
  provenances_[full_name(id.name.gguf, id)][first_row] = {
      {source, id.layer}, row_count, std::move(rows)};
}

void Tensors::note_columns(const TensorId& id, std::vector<int64_t> columns) {
  provenances_.at(full_name(id.name.gguf, id)).at(0).columns = std::move(columns);
}

FolderMatrix Tensors::folder_matrix(const Provenance& known) const {
  TensorId module = known.source;
  module.part = "";
  const bool has_prefix = (module.name.traits & outer) == 0 && !spelling_.base_prefixes.empty();
  const std::vector<std::string> modules = hugging_face_names(module);
  const auto has_part = [](const std::string& name, std::string_view part) {
    return name.find(part) != name.npos;
  };
  const auto loaded = std::ranges::find_first_of(modules, spelling_.loaded_parts, has_part);
  return {
      .modules = modules,
      .loaded_module = loaded == modules.end() ? std::nullopt : std::optional(*loaded),
      .prefix = has_prefix ? std::string(spelling_.base_prefixes.front()) : "",
      .multimodal_prefix = std::string(spelling_.multimodal_prefix),
      .row_count = known.row_count,
      .rows = known.rows,
      .columns = known.columns,
      .is_transposed =
          std::ranges::count(spelling_.transposed, module.name.gguf, &TensorName::gguf) > 0,
  };
}

FolderMatrices Tensors::folder_matrices() const {
  FolderMatrices matrices;
  if (checkpoint_.format != CheckpointFormat::gguf || spelling_.has_folded_factors) {
    return matrices;
  }
  for (const auto& [name, parts] : provenances_) {
    for (const auto& [first_row, known] : parts) {
      if (FolderMatrix matrix = folder_matrix(known); !matrix.modules.front().empty()) {
        matrices[name][first_row] = std::move(matrix);
      }
    }
  }
  return matrices;
}

void Tensors::require_all_used() const {
  for (const auto& entry : checkpoint_.tensors) {
    const std::string& name = entry.first;
    if (!used_.contains(name) && !is_ignored(name)) {
      fail("{}: tensor {} has no place in the model that the settings describe",
           checkpoint_.path.string(), name);
    }
  }
}

bool Tensors::is_ignored(const std::string& name) const {
  const auto is_in_name = [&](std::string_view part) { return name.find(part) != name.npos; };
  const auto starts_name = [&](const std::string& prefix) { return name.starts_with(prefix); };
  const bool is_for_other_media =
      base_prefix_.find(text_model) != name.npos && !is_in_name(text_model);
  return is_for_other_media || std::ranges::any_of(spelling_.ignored, is_in_name) ||
         std::ranges::any_of(ignored_prefixes_, starts_name);
}

std::vector<std::string> Tensors::hugging_face_names(const TensorId& id) const {
  std::vector<TensorName> patterns;
  std::ranges::copy_if(spelling_.renamed, std::back_inserter(patterns),
                       [&](const TensorName& other) { return other.gguf == id.name.gguf; });
  if (patterns.empty() || (patterns.back().traits & only) == 0) {
    patterns.push_back(id.name);
  }
  std::vector<std::string> names;
  for (const TensorName& pattern : patterns) {
    TensorId spelled = id;
    spelled.part = (pattern.traits & bare) != 0 ? "" : id.part;
    const std::string& prefix = (pattern.traits & outer) != 0 ? outer_prefix_ : base_prefix_;
    const std::string name = prefix + full_name(pattern.hugging_face, spelled);
    for (const auto& [usual, other] : spelling_.respelled_parts) {
      if (const size_t place = name.find(usual); place != name.npos) {
        names.push_back(std::string(name).replace(place, usual.size(), other));
      }
    }
    names.push_back(name);
  }
  return names;
}

std::string Tensors::stored_name(const TensorId& id) const {
  if (checkpoint_.format == CheckpointFormat::gguf) {
    return full_name(id.name.gguf, id);
  }
  const std::vector<std::string> names = hugging_face_names(id);
  const auto present = std::ranges::find_if(
      names, [this](const std::string& name) { return checkpoint_.tensors.contains(name); });
  return present == names.end() ? names.front() : *present;
}

const Weight& Tensors::stored(const TensorId& id) const {
  const auto found = checkpoint_.tensors.find(stored_name(id));
  if (found != checkpoint_.tensors.end()) {
    return found->second;
  }
  const bool is_gguf = checkpoint_.format == CheckpointFormat::gguf;
  fail("{}: tensor {} is missing", checkpoint_.path.string(),
       is_gguf ? stored_name(id) : likeliest(checkpoint_, hugging_face_names(id)));
}

bool Tensors::is_transposed(const TensorId& id) const {
  return checkpoint_.format == CheckpointFormat::hugging_face && id.part == "weight" &&
         std::ranges::count(spelling_.transposed, id.name.gguf, &TensorName::gguf) > 0;
}

}  // namespace burro
