#include "blocks/time_mix7.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "blocks/linear.hpp"
#include "blocks/norm.hpp"

namespace burro {
namespace {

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

constexpr TensorName erased_scale{"blk.{}.time_mix_k_k", "layers.{}.attn.k_k", bare};
constexpr TensorName strength_share{"blk.{}.time_mix_k_a", "layers.{}.attn.k_a", bare};
constexpr TensorName bonus_weight{"blk.{}.time_mix_r_k", "layers.{}.attn.r_k", bare};

enum Blended { for_queries, for_decays, for_keys, for_values, for_strengths, for_gates };
constexpr std::array<TensorName, 6> blend_names{{
    {"", "layers.{}.attn.x_r", bare},
    {"", "layers.{}.attn.x_w", bare},
    {"", "layers.{}.attn.x_k", bare},
    {"", "layers.{}.attn.x_v", bare},
    {"", "layers.{}.attn.x_a", bare},
    {"", "layers.{}.attn.x_g", bare},
}};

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
  const ValueId shares = graph.activate(decay_weights(layer, input), Activation::sigmoid);
  return graph.activate(graph.scale(shares, fastest_rate), Activation::exp);
}

}  // namespace

ValueId TimeMix7Block::operator()(const Scope& layer, ValueId input) {
  constexpr NormBlock unit_length{NormKind::length, 1e-24F};
  GraphBuilder& graph = layer.graph;
  const int64_t width = graph.width(input);
  const std::vector<float> shares = read_blends(layer, blend_names, width);
  const auto blended = [&](Blended which) {
    return blend(layer, input, std::span(shares).subspan(which * width, width));
  };
  const ValueId erased_scales = layer.row(layer.weight_of(erased_scale), {width});
  const ValueId plain_keys =
      linear(layer, tensors::wkv_key, blended(for_keys), width, Bias::absent);
  const ValueId strengths =
      graph.activate(strength_weights(layer, blended(for_strengths)), Activation::sigmoid);
  const ops::WkvScan scan{
      .queries = linear(layer, tensors::wkv_query, blended(for_queries), width, Bias::absent),
      .keys = written_keys(layer, plain_keys, strengths),
      .values = values(layer, blended(for_values)),
      .decays = decays(layer, blended(for_decays)),
      .strengths = strengths,
      .erased = unit_length.plain(layer, graph.multiply(plain_keys, erased_scales), heads_.size),
      .heads = heads_.count,
  };
  const ValueId recalled = heads_.normalised(layer, graph.scan(scan));
  const ValueId mixed = graph.add(recalled, heads_.bonus(layer, scan, bonus_weight, {width}));
  const ValueId gates = gate_weights(layer, blended(for_gates));
  return linear(layer, tensors::wkv_output, graph.multiply(mixed, gates), width, Bias::absent);
}

ValueId TimeMix7Block::values(const Scope& layer, ValueId input) {
  GraphBuilder& graph = layer.graph;
  const ValueId own = linear(layer, tensors::wkv_value, input, graph.width(input), Bias::absent);
  if (first_values_ == no_value) {
    keep_unused_first_shares(layer);
    first_values_ = own;
    return own;
  }
  const ValueId shares = graph.activate(first_share_weights(layer, input), Activation::sigmoid);
  return graph.add(own, graph.multiply(graph.subtract(first_values_, own), shares));
}

}  // namespace burro
