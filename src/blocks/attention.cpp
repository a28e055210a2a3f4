#include "blocks/attention.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace burro {
namespace {

struct Projections {
  LinearWeights query;
  LinearWeights key;
  LinearWeights value;
};

std::vector<int64_t> consecutive(int64_t first, int64_t count) {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

// Within each head, rows i and i + half become rows 2i and 2i + 1.
void keep_with_adjacent_pairs(const Scope& layer, const TensorName& name,
                              const LinearWeights& weights, int64_t head_size) {
  std::vector<int64_t> order(weights.weight.rows());
  for (int64_t row = 0; row < std::ssize(order); ++row) {
    const int64_t in_head = row % head_size;
    order[row] = row - in_head + in_head / 2 + in_head % 2 * head_size / 2;
  }
  const LinearWeights paired = weights.with_outputs(order);
  layer.tensors.keep(layer.weight_of(name), paired.weight);
  if (paired.bias) {
    layer.tensors.keep(layer.bias_of(name), *paired.bias);
  }
}

Projections read_projections(const AttentionBlock& block, const Scope& layer, int64_t width) {
  const int64_t query_width = block.heads.queries * block.heads.size;
  const int64_t key_width = block.heads.key_values * block.heads.size;
  const auto read = [&](const TensorName& name, int64_t outputs) {
    return linear_weights(layer, name, width, outputs, block.input_bias);
  };
  if (block.always_fused || layer.tensors.has(layer.weight_of(tensors::query_key_value))) {
    const LinearWeights fused = read(tensors::query_key_value, query_width + 2 * key_width);
    return {fused.with_outputs(consecutive(0, query_width)),
            fused.with_outputs(consecutive(query_width, key_width)),
            fused.with_outputs(consecutive(query_width + key_width, key_width))};
  }
  Projections split{read(tensors::query, query_width), read(tensors::key, key_width),
                    read(tensors::value, key_width)};
  if (block.rotation && block.rotation->pairing != block.rotation->gguf_pairing) {
    keep_with_adjacent_pairs(layer, tensors::query, split.query, block.heads.size);
    keep_with_adjacent_pairs(layer, tensors::key, split.key, block.heads.size);
  }
  return split;
}

ValueId position_heads(const AttentionBlock& block, const Scope& layer, const TensorName& norm_name,
                       ValueId heads) {
  if (block.head_norm) {
    heads = (*block.head_norm)(layer, norm_name, heads, block.heads.size);
  }
  if (block.rotation) {
    heads =
        layer.graph.rope({heads, block.rotation->table, block.heads.size, block.rotation->pairing});
  }
  return heads;
}

}  // namespace

Heads read_heads(Settings& settings, std::optional<int64_t> usual_size) {
  settings.require(keys::causal, true);
  settings.require(keys::attention_scale, 0.0);
  Heads heads{.queries = settings.size(keys::heads)};
  heads.key_values = settings.size(keys::key_value_heads, heads.queries);
  if (heads.queries % heads.key_values != 0) {
    settings.refuse(keys::key_value_heads, "must divide the number of heads");
  }
  const int64_t even_share = settings.size(keys::width) / heads.queries;
  heads.size = settings.size(keys::key_size,
                             settings.is_gguf() ? even_share : usual_size.value_or(even_share));
  settings.require(keys::value_size, heads.size);
  settings.keep(keys::value_size, heads.size);
  return heads;
}

void limit_context_to_window(Settings& settings) {
  const int64_t window = settings.find<int64_t>(keys::window).value_or(0);
  if (window > 0) {
    settings.keep(keys::window, window);
  }
}

void limit_context_if_window_is_used(Settings& settings) {
  if (settings.is_gguf() || settings.find<bool>(keys::uses_window).value_or(false)) {
    limit_context_to_window(settings);
  }
}

int64_t usable_context(const Settings& settings) {
  const int64_t context = settings.kept_size(keys::context_length);
  return settings.has_kept(keys::window) ? std::min(context, settings.kept_size(keys::window))
                                         : context;
}

ValueId AttentionBlock::operator()(const Scope& layer, ValueId input) const {
  GraphBuilder& graph = layer.graph;
  const int64_t width = graph.width(input);
  const Projections weights = read_projections(*this, layer, width);
  const ValueId queries =
      position_heads(*this, layer, tensors::query_norm, linear(layer, input, weights.query));
  const ValueId keys =
      position_heads(*this, layer, tensors::key_norm, linear(layer, input, weights.key));
  const ValueId values = linear(layer, input, weights.value);

  const CacheId cache = graph.cache({heads.key_values, heads.size, heads.size});
  graph.store_key_value({keys, values, cache});
  const auto scale = static_cast<float>(1 / std::sqrt(heads.size));
  const ValueId mixed = graph.attention({queries, cache, scale});
  return linear(layer, tensors::attention_output, mixed, width, output_bias);
}

}  // namespace burro
