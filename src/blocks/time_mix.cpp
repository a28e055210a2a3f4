#include "blocks/time_mix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "blocks/feed_forward.hpp"
#include "blocks/norm.hpp"

namespace burro {
namespace {

constexpr Key head_size_key{"wkv.head_size", {"head_dim", "head_size"}};

// Two thin matrices with an activation between them.
struct LowRank {
  Key rank;
  TensorName down;
  TensorName up;
  TensorName bias;  // both names are empty if there is none
  Activation activation;
};

constexpr LowRank decay_weights{{"attention.decay_lora_rank", {}},
                                {"blk.{}.time_mix_w1", "layers.{}.attn.w_lora.lora.0", unrounded},
                                {"blk.{}.time_mix_w2", "layers.{}.attn.w_lora.lora.2", unrounded},
                                {"blk.{}.time_mix_w0", "layers.{}.attn.w_lora.lora.2.bias", bare},
                                Activation::tanh};
constexpr LowRank strength_weights{
    {"attention.iclr_lora_rank", {}},
    {"blk.{}.time_mix_a1", "layers.{}.attn.a_lora.lora.0"},
    {"blk.{}.time_mix_a2", "layers.{}.attn.a_lora.lora.2"},
    {"blk.{}.time_mix_a0", "layers.{}.attn.a_lora.lora.2.bias", bare},
    Activation::identity};
constexpr LowRank first_share_weights{
    {"attention.value_residual_mix_lora_rank", {}},
    {"blk.{}.time_mix_v1", "layers.{}.attn.v_lora.lora.0"},
    {"blk.{}.time_mix_v2", "layers.{}.attn.v_lora.lora.2"},
    {"blk.{}.time_mix_v0", "layers.{}.attn.v_lora.lora.2.bias", bare},
    Activation::identity};
constexpr LowRank gate_weights{{"attention.gate_lora_rank", {}},
                               {"blk.{}.time_mix_g1", "layers.{}.attn.g_lora.lora.0"},
                               {"blk.{}.time_mix_g2", "layers.{}.attn.g_lora.lora.2"},
                               {},
                               Activation::sigmoid};

constexpr TensorName query_matrix{"blk.{}.time_mix_receptance", "layers.{}.attn.r_proj"};
constexpr TensorName key_matrix{"blk.{}.time_mix_key", "layers.{}.attn.k_proj"};
constexpr TensorName value_matrix{"blk.{}.time_mix_value", "layers.{}.attn.v_proj"};
constexpr TensorName output_matrix{"blk.{}.time_mix_output", "layers.{}.attn.o_proj"};
constexpr TensorName erased_scale{"blk.{}.time_mix_k_k", "layers.{}.attn.k_k", bare};
constexpr TensorName strength_share{"blk.{}.time_mix_k_a", "layers.{}.attn.k_a", bare};
constexpr TensorName bonus_weight{"blk.{}.time_mix_r_k", "layers.{}.attn.r_k", bare};
constexpr TensorName head_norm{"blk.{}.time_mix_ln", "layers.{}.attn.g_norm"};

enum Blend { query_blend, decay_blend, key_blend, value_blend, strength_blend, gate_blend };
constexpr TensorName all_blends{"blk.{}.time_mix_lerp_fused", "layers.{}.attn.x_x", bare};
constexpr std::array<std::string_view, 6> blend_names{"layers.{}.attn.x_r", "layers.{}.attn.x_w",
                                                      "layers.{}.attn.x_k", "layers.{}.attn.x_v",
                                                      "layers.{}.attn.x_a", "layers.{}.attn.x_g"};

constexpr TensorName channel_blend{"blk.{}.channel_mix_lerp_k", "layers.{}.ffn.x_k", bare};
constexpr FeedForwardNames channel_names{
    .up = {"blk.{}.channel_mix_key", "layers.{}.ffn.key"},
    .down = {"blk.{}.channel_mix_value", "layers.{}.ffn.value"},
};

// share * the previous token + (1 - share) * this one, which is a convolution with two taps.
ValueId blend(const Scope& layer, ValueId input, std::span<const float> shares) {
  std::vector<float> taps(shares.begin(), shares.end());
  for (const float share : shares) {
    taps.push_back(1 - share);
  }
  const Weight weight = Weight::from_floats("token shift", {2, std::ssize(shares)}, taps);
  return layer.graph.convolve({input, layer.graph.constant(weight)});
}

// One row for each Blend.
std::vector<float> read_blends(const Scope& layer, int64_t width) {
  const TensorId id = layer.weight_of(all_blends);
  const Shape shape{std::ssize(blend_names), 1, 1, width};
  if (layer.settings.is_gguf() || layer.tensors.has(id)) {
    return layer.tensors.get_floats(id, shape).to_floats();
  }
  std::vector<float> shares;
  for (const std::string_view name : blend_names) {
    const Weight row = layer.tensors.take_floats(layer.weight_of({"", name, bare}), {width});
    std::ranges::copy(row.to_floats(), std::back_inserter(shares));
  }
  layer.tensors.keep_floats(id, Weight::from_floats("token shifts", shape, shares));
  return shares;
}

ValueId low_rank(const Scope& layer, ValueId input, const LowRank& weights) {
  GraphBuilder& graph = layer.graph;
  const int64_t width = graph.width(input);
  const int64_t rank =
      layer.settings.size(weights.rank, layer.tensors.length(layer.weight_of(weights.down)));
  ValueId inner = linear(layer, weights.down, input, rank, Bias::absent);
  if (weights.activation != Activation::identity) {
    inner = graph.activate(inner, weights.activation);
  }
  const ValueId output = linear(layer, weights.up, inner, width, Bias::absent);
  return weights.bias.gguf.empty()
             ? output
             : graph.add(output, layer.row(layer.weight_of(weights.bias), {width}));
}

// GGUF's readers want the first layer to have these too, although it has no use for them.
void keep_unused_first_shares(const Scope& layer) {
  for (const auto part : {&LowRank::down, &LowRank::up, &LowRank::bias}) {
    const TensorId id = layer.weight_of(first_share_weights.*part);
    layer.tensors.ignore(id);
    layer.tensors.keep(id, layer.tensors.stored(layer.weight_of(strength_weights.*part)));
  }
}

// key * (1 + share * (strength - 1))
ValueId written_keys(const Scope& layer, ValueId keys, ValueId strengths) {
  GraphBuilder& graph = layer.graph;
  const Weight shares =
      layer.tensors.get_floats(layer.weight_of(strength_share), {graph.width(keys)});
  std::vector<float> rest = shares.to_floats();
  std::ranges::transform(rest, rest.begin(), [](float share) { return 1 - share; });
  const ValueId part = graph.multiply(strengths, graph.constant(shares));
  return graph.multiply(keys, graph.add(part, graph.constant(rest)));
}

ValueId decays(const Scope& layer, ValueId input) {
  GraphBuilder& graph = layer.graph;
  const double fastest_rate = -std::exp(-0.5);
  const ValueId shares = graph.activate(low_rank(layer, input, decay_weights), Activation::sigmoid);
  return graph.activate(graph.scale(shares, fastest_rate), Activation::exp);
}

}  // namespace

TimeMixBlock::TimeMixBlock(Settings& settings)
    : head_size_(settings.size(head_size_key)), heads_(settings.size(keys::width) / head_size_) {
  if (heads_ * head_size_ != settings.size(keys::width)) {
    settings.refuse(head_size_key, "must divide the width");
  }
}

ValueId TimeMixBlock::operator()(const Scope& layer, ValueId input) {
  constexpr NormBlock unit_length{NormKind::length, 1e-24F};
  GraphBuilder& graph = layer.graph;
  const int64_t width = graph.width(input);
  const std::vector<float> shares = read_blends(layer, width);
  const auto blended = [&](Blend which) {
    return blend(layer, input, std::span(shares).subspan(which * width, width));
  };
  const auto row = [&](const TensorName& name) {
    return layer.row(layer.weight_of(name), {width});
  };
  const ValueId plain_keys = linear(layer, key_matrix, blended(key_blend), width, Bias::absent);
  const ValueId strengths = graph.activate(
      low_rank(layer, blended(strength_blend), strength_weights), Activation::sigmoid);
  const ops::WkvScan scan{
      .queries = linear(layer, query_matrix, blended(query_blend), width, Bias::absent),
      .keys = written_keys(layer, plain_keys, strengths),
      .values = values(layer, blended(value_blend)),
      .decays = decays(layer, blended(decay_blend)),
      .strengths = strengths,
      .erased = unit_length.plain(layer, graph.multiply(plain_keys, row(erased_scale)), head_size_),
      .heads = heads_,
  };
  const ValueId recalled = normalised(layer, graph.scan(scan));
  // The present token counts once more, by how well its own key fits its query.
  const ValueId fits = graph.multiply(graph.multiply(scan.queries, scan.keys), row(bonus_weight));
  const ValueId mixed =
      graph.add(recalled, graph.multiply(scan.values, graph.sum_heads(fits, heads_)));
  const ValueId gates = low_rank(layer, blended(gate_blend), gate_weights);
  return linear(layer, output_matrix, graph.multiply(mixed, gates), width, Bias::absent);
}

ValueId TimeMixBlock::values(const Scope& layer, ValueId input) {
  GraphBuilder& graph = layer.graph;
  const ValueId own = linear(layer, value_matrix, input, graph.width(input), Bias::absent);
  if (first_values_ == no_value) {
    keep_unused_first_shares(layer);
    first_values_ = own;
    return own;
  }
  const ValueId shares =
      graph.activate(low_rank(layer, input, first_share_weights), Activation::sigmoid);
  return graph.add(own, graph.multiply(graph.subtract(first_values_, own), shares));
}

ValueId TimeMixBlock::normalised(const Scope& layer, ValueId scanned) const {
  constexpr float epsilon = 64e-5F;
  const Shape shape{layer.graph.width(scanned)};
  return layer.graph.norm({
      .input = scanned,
      .weight = layer.row(layer.weight_of(head_norm), shape),
      .bias = layer.row(layer.bias_of(head_norm), shape),
      .kind = NormKind::layer,
      .epsilon = epsilon,
      .size = head_size_,
  });
}

ValueId ChannelMixBlock::operator()(const Scope& layer, ValueId input) const {
  const Weight shares =
      layer.tensors.get_floats(layer.weight_of(channel_blend), {layer.graph.width(input)});
  const FeedForwardBlock network{.inner_width = inner_width,
                                 .activation = Activation::relu_squared,
                                 .gated = false,
                                 .names = channel_names};
  return network(layer, blend(layer, input, shares.to_floats()));
}

}  // namespace burro
