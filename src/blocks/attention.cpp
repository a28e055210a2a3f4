#include "blocks/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "blocks/grouped_rows.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

enum Projection { query_part, key_part, value_part };

// GGUF has rows i and i + half of a folder's head as rows 2i and 2i + 1.
std::vector<int64_t> paired_order(int64_t rows, int64_t head_size, Pairing target) {
  const int64_t half = head_size / 2;
  std::vector<int64_t> order(rows);
  for (int64_t row = 0; row < std::ssize(order); ++row) {
    const int64_t place = row % head_size;
    order[row] = row - place +
                 (target == Pairing::adjacent ? place / 2 + place % 2 * half
                                              : place % half * 2 + place / half);
  }
  return order;
}

LinearWeights regrouped(const LinearWeights& weights, int64_t head_size, Pairing target) {
  return weights.with_outputs(paired_order(weights.weight.rows(), head_size, target));
}

using PartWidths = std::array<int64_t, 3>;

void keep_projection(const Scope& layer, const TensorName& name, const LinearWeights& weights) {
  layer.tensors.keep(layer.weight_of(name), weights.weight);
  if (weights.bias) {
    layer.tensors.keep(layer.bias_of(name), *weights.bias);
  }
}

bool has_moved_rows(const AttentionBlock& block, Projection part) {
  const std::optional<Rotation>& rotation = block.rotation;
  return part != value_part &&
         (rotation ? rotation->folder_pairing != rotation->gguf_pairing : block.moves_still_rows);
}

// Either format may have the part by itself, or fused with the others.
void note_folder_rows(const AttentionBlock& block, const Scope& layer, const PartWidths& widths,
                      Projection part, const TensorName& name, bool is_fused_in_gguf) {
  const int64_t first = std::reduce(widths.begin(), widths.begin() + part);
  const TensorId id = layer.weight_of(is_fused_in_gguf ? tensors::query_key_value : name);
  const int64_t first_in_gguf = is_fused_in_gguf ? first : 0;
  if (block.fusion == Fusion::optional) {
    layer.tensors.note_rows(id, name, widths[part],
                            has_moved_rows(block, part)
                                ? paired_order(widths[part], block.heads.size, Pairing::adjacent)
                                : std::vector<int64_t>(),
                            first_in_gguf);
    return;
  }
  const std::vector<int64_t> all =
      ungrouped_order(widths, block.fusion == Fusion::by_group ? block.heads.key_values : 1);
  if (is_fused_in_gguf) {
    layer.tensors.note_rows(id, id.name, std::ssize(all), all);
  } else {
    layer.tensors.note_rows(id, tensors::query_key_value, std::ssize(all),
                            {all.begin() + first, all.begin() + first + widths[part]});
  }
}

LinearWeights read_stored_part(const AttentionBlock& block, const Scope& layer, ValueId input,
                               Projection part, const TensorName& name) {
  const Heads& heads = block.heads;
  const PartWidths widths{heads.queries * heads.size * (block.gate == Gate::with_queries ? 2 : 1),
                          heads.key_values * heads.size, heads.key_values * heads.value_size};
  const auto read = [&](const TensorName& stored, int64_t outputs) {
    return linear_weights(layer, stored, layer.graph.width(input), outputs, block.input_bias);
  };
  const bool is_fused_here =
      layer.settings.is_gguf() && layer.tensors.has(layer.weight_of(tensors::query_key_value));
  // Some GGUF files have apart what their folder had as one.
  if (!is_fused_here &&
      (block.fusion == Fusion::optional || layer.tensors.has(layer.weight_of(name)))) {
    LinearWeights weights = read(name, widths[part]);
    note_folder_rows(block, layer, widths, part, name, /*is_fused_in_gguf=*/false);
    return weights;
  }
  LinearWeights all = read(tensors::query_key_value, std::reduce(widths.begin(), widths.end()));
  note_folder_rows(block, layer, widths, part, name, /*is_fused_in_gguf=*/true);
  if (block.fusion == Fusion::by_group && !layer.settings.is_gguf()) {
    all = ungrouped(all, widths, heads.key_values);
    keep_projection(layer, tensors::query_key_value, all);
  }
  return all.with_outputs(
      stretches(std::reduce(widths.begin(), widths.begin() + part), widths[part]));
}

LinearWeights read_part(const AttentionBlock& block, const Scope& layer, ValueId input,
                        Projection part) {
  const TensorName name = std::array{block.names.query, block.names.key, block.names.value}[part];
  LinearWeights weights = read_stored_part(block, layer, input, part, name);
  if (!has_moved_rows(block, part)) {
    return weights;
  }
  if (layer.settings.is_gguf()) {
    const bool turns_halves = block.rotation && block.rotation->pairing == Pairing::halves;
    return turns_halves ? regrouped(weights, block.heads.size, Pairing::halves) : weights;
  }
  keep_projection(layer, name, regrouped(weights, block.heads.size, Pairing::adjacent));
  return weights;
}

ValueId project(const AttentionBlock& block, const Scope& layer, ValueId input,
                const LinearWeights& weights) {
  return layer.graph.clamp(linear(layer, input, weights), block.limit);
}

ValueId normalise_heads(const AttentionBlock& block, const Scope& layer, const TensorName& name,
                        ValueId heads) {
  if (!block.head_norm) {
    return heads;
  }
  if (block.head_norm_span == HeadNormSpan::head_with_own_weight) {
    return block.head_norm->each_its_own(layer, name, heads, block.heads.size);
  }
  const bool is_whole = block.head_norm_span == HeadNormSpan::row;
  return (*block.head_norm)(layer, name, heads,
                            is_whole ? layer.graph.width(heads) : block.heads.size);
}

ValueId position_heads(const AttentionBlock& block, const Scope& layer, const TensorName& norm_name,
                       ValueId heads) {
  const auto rotate = [&](ValueId still) {
    const std::optional<Rotation>& rotation = block.rotation;
    return rotation
               ? layer.graph.rope({still, rotation->table, block.heads.size, rotation->pairing})
               : still;
  };
  return block.rotates_before_norm ? normalise_heads(block, layer, norm_name, rotate(heads))
                                   : rotate(normalise_heads(block, layer, norm_name, heads));
}

// `half` is 0 for the queries, and 1 for their gates.
LinearWeights half_of_each_head(const LinearWeights& weights, const Heads& heads, int half) {
  return weights.with_outputs(
      stretches(half * heads.size, heads.size, heads.queries, 2 * heads.size));
}

ValueId gate_logits(const AttentionBlock& block, const Scope& layer, ValueId input,
                    const LinearWeights& query_weights) {
  if (block.gate == Gate::with_queries) {
    return linear(layer, input, half_of_each_head(query_weights, block.heads, 1));
  }
  const int64_t head_gates = block.gate == Gate::by_head ? 1 : block.heads.value_size;
  return linear(layer, tensors::attention_gate, input, block.heads.queries * head_gates,
                Bias::absent);
}

// A list has a count for each layer, and 0 for one without attention.
int64_t read_head_count(Settings& settings, const Key& key, std::optional<int64_t> usual) {
  const auto by_layer = settings.find_by_layer<int64_t>(key);
  if (!by_layer) {
    return settings.size(key, usual);
  }
  const int64_t most = std::ranges::max(*by_layer);
  return most > 0 ? most : usual.value_or(1);
}

}  // namespace

Heads read_heads(Settings& settings, const UsualHeads& usual_in_folders) {
  static constexpr UsualHeads none;
  const UsualHeads& usual = settings.is_gguf() ? none : usual_in_folders;
  Heads heads{.queries = read_head_count(settings, keys::heads, usual.queries)};
  heads.key_values =
      read_head_count(settings, keys::key_value_heads, usual.key_values.value_or(heads.queries));
  check_heads(settings, heads);
  const int64_t even_share = settings.size(keys::width) / heads.queries;
  heads.size = settings.size(keys::key_size, usual.size.value_or(even_share));
  if (!usual_in_folders.value_size) {
    settings.require(keys::value_size, heads.size);
  }
  heads.value_size = settings.size(keys::value_size, usual.value_size.value_or(heads.size));
  heads.scale = settings.number_unless_zero(keys::attention_scale, 1 / std::sqrt(heads.size));
  return heads;
}

void check_heads(const Settings& settings, const Heads& heads) {
  if (heads.queries < 1 || heads.queries > max_model_size) {
    settings.refuse(keys::heads, "has a number of heads that is out of range");
  }
  if (heads.key_values < 1 || heads.queries % heads.key_values != 0) {
    settings.refuse(keys::key_value_heads, "must divide the number of heads");
  }
}

bool has_head_norms(const Scope& model) {
  return model.settings.is_gguf() ? model.tensors.has(model.weight_of(tensors::query_norm))
                                  : model.settings.find<bool>(keys::has_head_norm).value_or(false);
}

AttentionBlock read_attention(const Scope& model, const RotationStyle& rotation,
                              const UsualHeads& usual) {
  const Heads heads = read_heads(model.settings, usual);
  const Bias bias = read_bias(model.settings, keys::attention_bias);
  return {
      .heads = heads,
      .rotation = read_rotation(model, heads.size, rotation),
      .input_bias = bias,
      .output_bias = bias,
  };
}

AttentionBlock AttentionBlock::with_window(int64_t positions) const {
  AttentionBlock block = *this;
  block.window = positions;
  return block;
}

AttentionBlock AttentionBlock::without_rotation() const {
  AttentionBlock block = *this;
  block.moves_still_rows = has_moved_rows(block, query_part);
  block.rotation.reset();
  return block;
}

ValueId AttentionBlock::operator()(const Scope& layer, ValueId input) const {
  const CacheId cache = new_cache(layer);
  store(layer, input, cache);
  return attend(layer, input, cache);
}

CacheId AttentionBlock::new_cache(const Scope& scope) const {
  return scope.graph.cache({heads.key_values, heads.size, heads.value_size, window});
}

void AttentionBlock::store(const Scope& layer, ValueId input, CacheId cache) const {
  const ValueId keys = project(*this, layer, input, read_part(*this, layer, input, key_part));
  ValueId values = values_are_keys
                       ? keys
                       : project(*this, layer, input, read_part(*this, layer, input, value_part));
  if (normalises_values) {
    values = head_norm.value().plain(layer, values, heads.size);
  }
  layer.graph.store_key_value({position_heads(*this, layer, tensors::key_norm, keys),
                               layer.graph.scale(values, value_scale), cache});
}

ValueId AttentionBlock::attend(const Scope& layer, ValueId input, CacheId cache) const {
  GraphBuilder& graph = layer.graph;
  const LinearWeights weights = read_part(*this, layer, input, query_part);
  const bool has_both = gate == Gate::with_queries;
  ValueId queries =
      project(*this, layer, input, has_both ? half_of_each_head(weights, heads, 0) : weights);
  queries = position_heads(*this, layer, tensors::query_norm, queries);
  ValueId mixed = graph.attention({
      .queries = temperature == no_value ? queries : graph.multiply(queries, temperature),
      .cache = cache,
      .scale = static_cast<float>(heads.scale),
      .reach = reach,
      .radius = radius,
      .cap = static_cast<float>(score_cap),
      .distance_biases = distance_biases,
      .sinks = has_sinks ? layer.row(layer.weight_of(tensors::sinks), {heads.queries}) : no_value,
  });
  if (gate != Gate::none) {
    const ValueId logits = gate_logits(*this, layer, input, weights);
    mixed = graph.multiply(mixed, graph.activate(logits, gate_activation));
  }
  return linear(layer, names.output, mixed, graph.width(input), output_bias);
}

}  // namespace burro
