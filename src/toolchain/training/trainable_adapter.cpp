#include "toolchain/training/trainable_adapter.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "graph/passes/adapters.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

std::string last_part(const std::string& module) {
  return module.substr(module.rfind('.') + 1);
}

std::string prefix_of(const GgufModel& model, const FolderMatrix& matrix) {
  const auto shows_media = [](const auto& stored) {
    return is_for_other_media(stored.first) ||
           stored.first.find("language_model.") != std::string::npos;
  };
  const bool is_multimodal = std::ranges::any_of(model.source().tensors, shows_media);
  return is_multimodal ? matrix.multimodal_prefix : matrix.prefix;
}

// A folder shows which spelling its own class has.
std::optional<std::string> spelling_of(const GgufModel& model, const FolderMatrix& matrix) {
  if (matrix.loaded_module) {
    return matrix.loaded_module;
  }
  for (const std::string& module : matrix.modules) {
    const std::string end = module + ".weight";
    const auto is_its = [&](const auto& stored) { return stored.first.ends_with(end); };
    if (std::ranges::any_of(model.source().tensors, is_its)) {
      return module;
    }
  }
  const bool is_gguf = model.source().format == CheckpointFormat::gguf;
  return is_gguf ? std::optional(matrix.modules.front()) : std::nullopt;
}

// The graph uses each part of a fused matrix by itself.
const std::pair<const int64_t, FolderMatrix>& part_of(const GgufModel& model,
                                                      const WeightSource& source) {
  return *std::prev(model.folder_matrices().at(source.tensor).upper_bound(source.rows.front()));
}

// PEFT refuses Mamba's output and takes a router for no linear layer. A head shares its weights or
// is too wide.
bool is_trainable(const GgufModel& model, const std::string& tensor) {
  const std::string layer = tensor.substr(0, tensor.find("ssm_out."));
  const bool ends_mamba = model.contents().tensors.contains(layer + "ssm_d");
  return layer_of(tensor) && !ends_mamba && tensor.find("ffn_gate_inp") == std::string::npos &&
         model.folder_matrices().contains(tensor);
}

std::vector<int64_t> or_all(const std::vector<int64_t>& order, int64_t count) {
  return order.empty() ? stretches(0, count) : order;
}

// As PEFT does: evenly within 1 / sqrt(inputs).
void draw(training::Parameter& parameter, const Hash& seed) {
  std::mt19937 random(static_cast<uint32_t>(seed.low));
  const double bound = 1 / std::sqrt(parameter.columns);
  for (float& value : parameter.values) {
    value = static_cast<float>(bound * (2.0 * random() / std::mt19937::max() - 1));
  }
}

template <class Visitor>
void for_each_element(const auto& piece, const Visitor& visit) {
  int64_t own = 0;
  for (const int64_t row : piece.rows) {
    for (const int64_t column : piece.columns) {
      visit(own++, row * piece.shape.back() + column);
    }
  }
}

}  // namespace

TrainableAdapter::TrainableAdapter(const GgufModel& model, const LoraSettings& settings,
                                   uint64_t seed)
    : model_(model), settings_(settings), seed_(seed) {
  std::set<std::string> unmatched(settings.targets.begin(), settings.targets.end());
  std::set<std::string> known;
  for (const auto& [id, source] : product_weights(model, model.description().graph)) {
    if (!is_trainable(model, source.tensor)) {
      continue;
    }
    const FolderMatrix& matrix = part_of(model, source).second;
    const std::optional<std::string> spelling = spelling_of(model, matrix);
    if (!spelling) {
      continue;
    }
    const std::string module = prefix_of(model, matrix) + *spelling;
    const auto names_it = [&](const std::string& end) { return ends_with_part(module, end); };
    if (settings.targets.empty() || std::ranges::any_of(settings.targets, names_it)) {
      add_site(id, source, module);
    }
    std::erase_if(unmatched, names_it);
    known.insert(last_part(module));
  }
  if (known.empty()) {
    fail("training is not implemented for {}", model.description().architecture);
  }
  if (!unmatched.empty()) {
    fail("this model has no module {} to train; it has {}", *unmatched.begin(),
         fmt::join(known, ", "));
  }
}

TrainableAdapter::Piece& TrainableAdapter::add_piece(std::string tensor, Shape shape,
                                                     std::vector<int64_t> rows,
                                                     std::vector<int64_t> columns) {
  training::Parameter parameter(std::ssize(rows), std::ssize(columns));
  // Only its identity and shape are ever used.
  const Weight stand_in =
      reordered(Weight::from_floats(tensor, {1, parameter.columns},
                                    std::span(parameter.values).first(parameter.columns)),
                std::vector<int64_t>(parameter.rows, 0));
  return pieces_.emplace_back(Piece{std::move(tensor), std::move(shape), std::move(rows),
                                    std::move(columns), std::move(parameter), stand_in});
}

void TrainableAdapter::add_site(ValueId weight, const WeightSource& source,
                                const std::string& module) {
  const auto& [first_row, matrix] = part_of(model_, source);
  const int64_t inputs = model_.tensor(source.tensor).columns();
  const std::vector<int64_t> ranks = stretches(0, settings_.rank);
  if (!downs_.contains(module)) {
    Piece& down = add_piece(peft_down_name(module), {settings_.rank, inputs}, ranks,
                            or_all(matrix.columns, inputs));
    draw(down.parameter,
         Hash().then(bytes_of(seed_)).then(source.tensor).then(bytes_of(first_row)));
    downs_[module] = &down;
  }
  std::vector<int64_t> rows;
  for (const int64_t row : source.rows) {
    rows.push_back(matrix.rows.empty() ? row - first_row : matrix.rows[row - first_row]);
  }
  const Piece& up =
      add_piece(peft_up_name(module), {matrix.row_count, settings_.rank}, std::move(rows), ranks);
  sites_.push_back({weight, downs_[module], &up});
  has_transposed_base_ = has_transposed_base_ || matrix.is_transposed;
}

std::map<const void*, training::Parameter*> TrainableAdapter::add_to(Graph& graph) {
  AdapterTerms terms;
  for (const Site& site : sites_) {
    terms[site.weight].push_back({0, site.down->stand_in, site.up->stand_in});
  }
  add_adapters(graph, terms, std::array{static_cast<float>(settings_.alpha / settings_.rank)});
  std::map<const void*, training::Parameter*> by_identity;
  for (Piece& piece : pieces_) {
    by_identity[piece.stand_in.identity()] = &piece.parameter;
  }
  return by_identity;
}

std::vector<training::Parameter*> TrainableAdapter::parameters() {
  std::vector<training::Parameter*> all;
  for (Piece& piece : pieces_) {
    all.push_back(&piece.parameter);
  }
  return all;
}

TrainableAdapter::Arrays TrainableAdapter::values() {
  Arrays all;
  for (Piece& piece : pieces_) {
    all.push_back(&piece.parameter.values);
  }
  return all;
}

TensorMap TrainableAdapter::to_tensors(const Arrays& arrays, const std::string& prefix) const {
  std::map<std::string, std::vector<float>> wholes;
  for (size_t index = 0; index < pieces_.size(); ++index) {
    std::vector<float>& whole = wholes[pieces_[index].tensor];
    whole.resize(element_count(pieces_[index].shape));
    for_each_element(pieces_[index],
                     [&](int64_t own, int64_t place) { whole[place] = (*arrays[index])[own]; });
  }
  TensorMap tensors;
  for (const Piece& piece : pieces_) {
    if (const auto whole = wholes.extract(piece.tensor)) {
      tensors.emplace(prefix + piece.tensor,
                      Weight::from_floats(piece.tensor, piece.shape, whole.mapped()));
    }
  }
  return tensors;
}

void TrainableAdapter::from_tensors(const TensorMap& tensors, const Arrays& arrays,
                                    const std::string& prefix) const {
  for (size_t index = 0; index < pieces_.size(); ++index) {
    const Piece& piece = pieces_[index];
    const auto found = tensors.find(prefix + piece.tensor);
    if (found == tensors.end() || found->second.shape() != piece.shape) {
      fail("it has no tensor {}{} of shape {}", prefix, piece.tensor, to_string(piece.shape));
    }
    const std::vector<float> whole = scaled_copy(found->second, 1).to_floats();
    for_each_element(piece,
                     [&](int64_t own, int64_t place) { (*arrays[index])[own] = whole[place]; });
  }
}

PeftAdapter TrainableAdapter::to_peft() {
  return {.tensors = to_tensors(values()),
          .alpha = settings_.alpha,
          .has_transposed_base = has_transposed_base_};
}

}  // namespace burro
