// Gemma 4: Gemma 3 with larger heads in its global layers. The small models add an embedding for
// each layer and let their last layers share keys and values; others put experts beside the FFN.

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "models/architecture.hpp"
#include "models/gemma.hpp"
#include "tensor/stack.hpp"

namespace burro::architectures {
namespace {

constexpr Key window_head_size_key{"attention.key_length_swa", {"head_dim"}};
constexpr Key window_value_size_key{"attention.value_length_swa", {}};
constexpr Key sharing_layers_key{"attention.shared_kv_layers", {"num_kv_shared_layers"}};
constexpr Key values_are_keys_key{"", {"attention_k_eq_v"}};
constexpr Key has_experts_key{"", {"enable_moe_block"}};
constexpr Key layer_input_width_key{"embedding_length_per_layer_input",
                                    {"hidden_size_per_layer_input"}};

constexpr TensorName layer_embedding{"per_layer_token_embd", "embed_tokens_per_layer"};
constexpr TensorName layer_projection{"per_layer_model_proj", "per_layer_model_projection"};
constexpr TensorName layer_projection_norm{"per_layer_proj_norm", "per_layer_projection_norm"};
constexpr TensorName layer_input_gate{"blk.{}.inp_gate", "layers.{}.per_layer_input_gate"};
constexpr TensorName layer_input_output{"blk.{}.proj", "layers.{}.per_layer_projection"};
constexpr TensorName layer_input_norm{"blk.{}.post_norm", "layers.{}.post_per_layer_input_norm"};
constexpr TensorName layer_scale{"blk.{}.layer_output_scale", "layers.{}.layer_scalar", bare};
constexpr TensorName dense_norm{"blk.{}.post_ffw_norm_1", "layers.{}.post_feedforward_layernorm_1"};
constexpr TensorName pre_experts_norm{"blk.{}.pre_ffw_norm_2",
                                      "layers.{}.pre_feedforward_layernorm_2"};
constexpr TensorName experts_norm{"blk.{}.post_ffw_norm_2",
                                  "layers.{}.post_feedforward_layernorm_2"};
constexpr TensorName router_scale{"blk.{}.ffn_gate_inp", "layers.{}.router"};
constexpr TensorName expert_scales{"blk.{}.ffn_down_exps", "layers.{}.router.per_expert_scale",
                                   bare};

// Folders have several ways to give a layer's sizes, so they are taken from its tensors.
class Attention {
 public:
  Attention(const Scope& model, const NormBlock& norm)
      : windowed_(read_window_layers(model.settings, gemma::window_period)),
        key_value_heads_(windowed_.size()),
        sharing_layers_(model.settings.size_or_zero(sharing_layers_key)),
        shared_{
            .heads = {.queries = model.settings.size(keys::heads), .scale = 1},
            .head_norm = norm,
            .input_bias = read_bias(model.settings, keys::attention_bias),
            .output_bias = read_bias(model.settings, keys::attention_bias),
            .normalises_values = true,
        } {
    windowed_.back() = windowed_.back() && model.settings.is_gguf();
    keep_layers(model.settings, keys::window_pattern, windowed_);
    model.settings.keep(sharing_layers_key, sharing_layers_);
  }

  ValueId operator()(const Scope& layer, ValueId input) {
    const bool is_windowed = windowed_[layer.layer];
    std::optional<Kind>& kind = kinds_[is_windowed ? 1 : 0];
    if (layer.layer < std::ssize(windowed_) - sharing_layers_) {
      const AttentionBlock block = kind ? kind->block : read_block(layer, is_windowed);
      kind = {block, block.new_cache(layer)};
      block.store(layer, input, kind->cache);
    } else if (!kind) {
      layer.settings.refuse(sharing_layers_key, "leaves a layer with no keys to share");
    } else {
      for (const TensorName& name : {tensors::key, tensors::value, tensors::key_norm}) {
        layer.tensors.ignore(layer.weight_of(name));
      }
    }
    key_value_heads_[layer.layer] = kind->block.heads.key_values;
    if (layer.layer + 1 == std::ssize(windowed_)) {
      layer.settings.keep(keys::key_value_heads, key_value_heads_);
    }
    return kind->block.attend(layer, input, kind->cache);
  }

 private:
  // Global or windowed: its block, and the latest cache.
  struct Kind {
    AttentionBlock block;
    CacheId cache;
  };

  AttentionBlock read_block(const Scope& layer, bool is_windowed) const {
    Settings& settings = layer.settings;
    AttentionBlock block = shared_;
    const int64_t size = layer.tensors.length(layer.weight_of(tensors::query_norm));
    const bool is_fused = layer.tensors.has(layer.weight_of(tensors::query_key_value));
    const auto heads_in = [&](const TensorName& name) {
      return layer.tensors.length(layer.weight_of(name)) / std::max<int64_t>(size, 1);
    };
    block.heads.size = size;
    block.heads.key_values = std::max<int64_t>(
        1, is_fused ? (heads_in(tensors::query_key_value) - block.heads.queries) / 2
                    : heads_in(tensors::key));
    layer.tensors.take_floats(layer.weight_of(tensors::query_norm), {size});
    settings.keep(is_windowed ? window_head_size_key : keys::key_size, size);
    settings.keep(is_windowed ? window_value_size_key : keys::value_size, size);
    block.window = is_windowed ? settings.size(keys::window) : 0;
    block.rotation = is_windowed ? read_window_rotation(layer, size)
                                 : read_rotation(layer, size, {.base = gemma::global_base});
    block.values_are_keys =
        settings.is_gguf()
            ? !is_fused && !layer.tensors.has(layer.weight_of(tensors::value))
            : !is_windowed && settings.find<bool>(values_are_keys_key).value_or(false);
    return block;
  }

  std::vector<bool> windowed_;
  std::vector<int64_t> key_value_heads_;
  int64_t sharing_layers_;
  AttentionBlock shared_;
  std::array<std::optional<Kind>, 2> kinds_;
};

// What each layer reads of the token: a row of a table, and a projection of the embedding.
class LayerInputs {
 public:
  LayerInputs(const Scope& model, ValueId embedded, int64_t width, const NormBlock& norm)
      : embedded_(embedded),
        width_(width),
        norm_(norm),
        projection_(model.tensors.get(
            model.weight_of(layer_projection),
            {model.settings.layer_count() * width, model.graph.width(embedded)})) {
    const TensorId id = model.weight_of(layer_embedding);
    const ValueId table = model.constant(id, {model.tensors.length(id), projection_.rows()});
    rows_ = model.graph.gather(table, model.graph.tokens());
  }

  ValueId add_to(const Scope& layer, ValueId stream) const {
    GraphBuilder& graph = layer.graph;
    const int64_t first = layer.layer * width_;
    ValueId projected = linear(layer, embedded_, {row_range(projection_, first, width_)});
    projected = graph.scale(projected, 1 / std::sqrt(graph.width(stream)));
    const ValueId row = graph.scale(graph.slice(rows_, first, width_), std::sqrt(width_));
    const ValueId sum = graph.add(norm_(layer, layer_projection_norm, projected), row);
    const ValueId gate = linear(layer, layer_input_gate, stream, width_, Bias::absent);
    const ValueId gated = graph.multiply(graph.activate(gate, Activation::gelu_tanh),
                                         graph.scale(sum, std::sqrt(0.5)));
    const ValueId output =
        linear(layer, layer_input_output, gated, graph.width(stream), Bias::absent);
    return graph.add(stream, norm_(layer, layer_input_norm, output));
  }

 private:
  ValueId embedded_;
  int64_t width_;
  NormBlock norm_;
  Weight projection_;
  ValueId rows_ = no_value;
};

std::optional<ExpertsBlock> find_experts(const Scope& model) {
  Settings& settings = model.settings;
  const bool has_router = model.tensors.has(model.weight_of(tensors::router));
  if (!settings.find<bool>(has_experts_key).value_or(has_router)) {
    return std::nullopt;
  }
  ExpertsBlock experts = read_experts(settings, settings.size(keys::expert_width), true);
  experts.activation = Activation::gelu_tanh;
  experts.expert_scales = TensorId{.name = expert_scales, .part = "scale"};
  return experts;
}

ValueId run_experts(const Scope& layer, ValueId stream, const ExpertsBlock& experts,
                    const NormBlock& norm) {
  GraphBuilder& graph = layer.graph;
  const int64_t width = graph.width(stream);
  const ValueId scales = layer.row({router_scale, layer.layer, "scale"}, {width});
  const ValueId weighted = graph.multiply(norm.plain(layer, stream), scales);
  const ValueId mixed = experts(layer, norm(layer, pre_experts_norm, stream),
                                graph.scale(weighted, 1 / std::sqrt(width)));
  return norm(layer, experts_norm, mixed);
}

ValueId build(const Scope& model) {
  Settings& settings = model.settings;
  gemma::check_settings(settings);
  const NormBlock norm = read_rms_norm(settings);
  const Branch attention = Attention(model, norm);
  const std::optional<ExpertsBlock> experts = find_experts(model);
  ValueId stream = gemma::scaled_embedding(model);
  const int64_t input_width = settings.size_or_zero(layer_input_width_key);
  settings.keep(layer_input_width_key, input_width);
  const auto layer_inputs =
      input_width > 0 ? std::optional(LayerInputs(model, stream, input_width, norm)) : std::nullopt;

  std::vector<int64_t> inner_widths;
  for (const Scope& layer : model.layers()) {
    inner_widths.push_back(layer.tensors.length(layer.weight_of(tensors::gate)));
    stream = gemma::add_attention(layer, stream, norm, attention);
    stream =
        gemma::add_feed_forward(layer, stream, norm, [&](const Scope& /*layer*/, ValueId input) {
          const ValueId dense = gemma::geglu(inner_widths.back())(layer, input);
          if (!experts) {
            return dense;
          }
          const ValueId normalised = norm(layer, dense_norm, dense);
          return model.graph.add(normalised, run_experts(layer, stream, *experts, norm));
        });
    stream = layer_inputs ? layer_inputs->add_to(layer, stream) : stream;
    if (const TensorId id = layer.weight_of(layer_scale);
        !settings.is_gguf() || layer.tensors.has(id)) {
      stream = model.graph.multiply(stream, layer.row(id, {1}));
    }
  }
  settings.keep(keys::feed_forward_width, inner_widths);
  return gemma::capped_head(model, stream, norm);
}

}  // namespace

Architecture gemma4() {
  return {
      .name = "gemma4",
      .model_types = {"gemma4", "gemma4_text", "gemma4_unified", "gemma4_unified_text"},
      .usual_context_length = 131072,
      .tensor_spelling = {.respelled_parts = {{"mlp.experts", "experts"},
                                              {"mlp.gate.weight", "router.proj.weight"}}},
      .build = build,
  };
}

}  // namespace burro::architectures
