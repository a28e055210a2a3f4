#include "blocks/experts.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "tensor/stack.hpp"

namespace burro {
namespace {

constexpr int64_t max_experts = 4096;
constexpr int64_t max_chosen = 64;

// A tensor of all experts' matrices, from whichever form the checkpoint has.
Weight read_stack(const Scope& layer, const TensorName& all, const TensorName& each,
                  const Shape& shape) {
  Tensors& tensors = layer.tensors;
  if (layer.settings.is_gguf() &&
      (tensors.has(layer.weight_of(all)) || !tensors.has(layer.weight_of(each)))) {
    return tensors.get(layer.weight_of(all), shape);
  }
  std::vector<Weight> matrices;
  for (TensorId id = layer.weight_of(each); id.expert < shape[0]; ++id.expert) {
    matrices.push_back(tensors.take(id, {shape[1], shape[2]}));
  }
  Weight stack = stacked(std::move(matrices));
  tensors.keep(layer.weight_of(all), stack);
  return stack;
}

struct ExpertWeights {
  Weight gate;
  Weight up;
  Weight down;
};

// Each expert's gate rows come first, then its up rows.
ExpertWeights read_fused(const Scope& layer, const ExpertsBlock& block, int64_t width) {
  const int64_t inner = block.inner_width;
  const std::string_view part = layer.settings.is_gguf() ? "weight" : "";
  const Weight fused = layer.tensors.take({tensors::expert_gates_and_ups, layer.layer, part},
                                          {block.experts, 2 * inner, width});
  std::vector<Weight> gates;
  std::vector<Weight> ups;
  for (int64_t expert = 0; expert < block.experts; ++expert) {
    gates.push_back(row_range(fused, 2 * expert * inner, inner));
    ups.push_back(row_range(fused, (2 * expert + 1) * inner, inner));
  }
  ExpertWeights weights{stacked(gates), stacked(ups),
                        layer.tensors.take({tensors::expert_downs, layer.layer, part},
                                           {block.experts, width, inner})};
  layer.tensors.keep(layer.weight_of(tensors::expert_gates), weights.gate);
  layer.tensors.keep(layer.weight_of(tensors::expert_ups), weights.up);
  layer.tensors.keep(layer.weight_of(tensors::expert_downs), weights.down);
  return weights;
}

ExpertWeights read_weights(const Scope& layer, const ExpertsBlock& block, int64_t width) {
  const std::string_view part = layer.settings.is_gguf() ? "weight" : "";
  if (layer.tensors.has({tensors::expert_gates_and_ups, layer.layer, part})) {
    return read_fused(layer, block, width);
  }
  const Shape inward{block.experts, block.inner_width, width};
  const Shape outward{block.experts, width, block.inner_width};
  return {read_stack(layer, tensors::expert_gates, tensors::expert_gate, inward),
          read_stack(layer, tensors::expert_ups, tensors::expert_up, inward),
          read_stack(layer, tensors::expert_downs, tensors::expert_down, outward)};
}

// GGUF stores the gate's single row as a vector.
ValueId shared_share(const Scope& layer, ValueId input) {
  const int64_t width = layer.graph.width(input);
  const TensorId id = layer.weight_of(tensors::shared_router);
  const bool is_vector = layer.settings.is_gguf() && layer.tensors.length(id) != 1;
  const Weight row = layer.tensors.get(id, is_vector ? Shape{width} : Shape{1, width});
  const ValueId logit = layer.graph.matmul(input, layer.graph.constant(row));
  return layer.graph.activate(logit, Activation::sigmoid);
}

// Early GGUF files give only the width of all chosen experts together.
int64_t qwen_expert_width(Settings& settings) {
  if (settings.is_gguf() && !settings.find<int64_t>(keys::expert_width)) {
    return settings.size(keys::feed_forward_width) / settings.size(keys::chosen_experts);
  }
  return settings.size(keys::expert_width);
}

}  // namespace

ValueId ExpertsBlock::operator()(const Scope& layer, ValueId input) const {
  GraphBuilder& graph = layer.graph;
  const ValueId logits = linear(layer, tensors::router, input, experts, Bias::absent);
  const Routing routing = graph.route({logits, chosen, renormalizes});
  const ExpertWeights weights = read_weights(layer, *this, graph.width(input));
  const ValueId mixed = graph.experts({
      .input = input,
      .choices = routing.choices,
      .shares = routing.shares,
      .gate = graph.constant(weights.gate),
      .up = graph.constant(weights.up),
      .down = graph.constant(weights.down),
      .activation = Activation::silu,
  });
  if (!shared) {
    return mixed;
  }
  const ValueId common = (*shared)(layer, input);
  return graph.add(mixed, graph.multiply(common, shared_share(layer, input)));
}

ExpertsBlock read_experts(Settings& settings, int64_t inner_width, bool renormalizes) {
  require_silu(settings);
  if (settings.find<double>(keys::expert_scale) != 0.0) {
    settings.require(keys::expert_scale, 1.0);
  }
  const int64_t experts = settings.size(keys::experts, std::nullopt, max_experts);
  return {
      .experts = experts,
      .chosen = settings.size(keys::chosen_experts, std::nullopt, std::min(experts, max_chosen)),
      .inner_width = inner_width,
      .renormalizes = renormalizes,
  };
}

ExpertsBlock read_qwen_experts(Settings& settings, bool gguf_renormalizes) {
  // Layers without experts would show as missing tensors; this names the cause.
  settings.require<int64_t>(keys::expert_layer_step, 1);
  settings.require<std::vector<int64_t>>(keys::dense_layers, {});
  const bool renormalizes =
      settings.find<bool>(keys::renormalizes).value_or(settings.is_gguf() && gguf_renormalizes);
  if (renormalizes != gguf_renormalizes) {
    settings.keep(keys::renormalizes, renormalizes);
  }
  ExpertsBlock block = read_experts(settings, qwen_expert_width(settings), renormalizes);
  settings.size(keys::feed_forward_width, block.inner_width);  // unused, but GGUF's readers ask
  return block;
}

}  // namespace burro
