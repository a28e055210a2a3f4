#include "blocks/experts.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "blocks/expert_weights.hpp"

namespace burro {
namespace {

constexpr int64_t max_experts = 4096;
constexpr int64_t max_chosen = 64;

constexpr Key dense_count_key{"leading_dense_block_count", {}};
constexpr Key dense_layers_key{"", {"mlp_only_layers"}};
constexpr Key scoring_key{"expert_gating_func", {}};
constexpr Key scoring_name_key{"", {"scoring_func"}};
constexpr Key chosen_groups_key{"expert_group_used_count", {"topk_group"}};

// GGUF's numbers for them.
constexpr int64_t softmax_scoring = 1;
constexpr int64_t sigmoid_scoring = 2;

ValueId read_scales(const ExpertsBlock& block, const Scope& layer) {
  if (block.expert_scales) {
    const TensorId id{block.expert_scales->name, layer.layer, block.expert_scales->part};
    return layer.row(id, {block.experts});
  }
  return block.scale == 1
             ? no_value
             : layer.graph.constant(std::vector(block.experts, static_cast<float>(block.scale)));
}

Routing route(const ExpertsBlock& block, const Scope& layer, ValueId input) {
  const Bias bias = block.has_biases ? Bias::required : Bias::absent;
  const ValueId logits = linear(layer, tensors::router, input, block.experts, bias);
  return layer.graph.route({
      .logits = layer.graph.soft_cap(logits, block.router_cap),
      .count = block.chosen,
      .renormalize = block.renormalizes,
      .scoring = block.scoring,
      .preferences = block.has_preferences
                         ? layer.row(layer.bias_of(tensors::preferences), {block.experts})
                         : no_value,
      .scales = read_scales(block, layer),
      .groups = block.groups,
      .chosen_groups = block.chosen_groups,
  });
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

ValueId ExpertsBlock::operator()(const Scope& layer, ValueId input, ValueId router_input) const {
  GraphBuilder& graph = layer.graph;
  const Routing routing = route(*this, layer, router_input);
  const ExpertWeights weights =
      read_expert_weights(layer, {experts, inner_width, gated, has_biases}, graph.width(input));
  const auto bias_of = [&](const ExpertStack& stack) {
    return stack.bias ? graph.constant(*stack.bias) : no_value;
  };
  const ValueId mixed = graph.experts({
      .input = input,
      .choices = routing.choices,
      .shares = routing.shares,
      .gate = graph.constant(weights.gate.weight),
      .up = weights.up ? graph.constant(weights.up->weight) : no_value,
      .down = graph.constant(weights.down.weight),
      .activation = activation,
      .up_activation = up_activation,
      .gate_bias = bias_of(weights.gate),
      .up_bias = weights.up ? bias_of(*weights.up) : no_value,
      .down_bias = bias_of(weights.down),
      .limit = static_cast<float>(limit),
      .shares_scale_inputs = shares_scale_inputs,
  });
  if (!shared) {
    return mixed;
  }
  const ValueId common = (*shared)(layer, input);
  return graph.add(mixed,
                   gates_shared ? graph.multiply(common, shared_share(layer, input)) : common);
}

void ExpertsBlock::add_shared(int64_t shared_width) {
  if (shared_width == 0) {
    return;
  }
  shared = FeedForwardBlock{
      .inner_width = shared_width,
      .activation = activation,
      .gated = gated,
      .names = {tensors::shared_gate, tensors::shared_up, tensors::shared_down},
  };
}

ExpertsBlock read_experts(Settings& settings, int64_t inner_width, bool renormalizes,
                          std::optional<int64_t> usual_chosen) {
  const double scale = settings.number_unless_zero(keys::expert_scale, 1);
  const int64_t experts = settings.size(keys::experts, std::nullopt, max_experts);
  return {
      .experts = experts,
      .chosen = settings.size(keys::chosen_experts, usual_chosen, std::min(experts, max_chosen)),
      .inner_width = inner_width,
      .renormalizes = renormalizes,
      .scale = scale,
  };
}

ExpertsBlock read_preferring_experts(Settings& settings, int64_t inner_width) {
  ExpertsBlock experts =
      read_experts(settings, inner_width, settings.flag(keys::renormalizes, true));
  experts.has_preferences = true;
  read_scoring(settings, Scoring::sigmoid, experts);
  read_groups(settings, 1, experts);
  experts.add_shared(settings.size_or_zero(keys::shared_experts) * inner_width);
  settings.keep(keys::expert_width, inner_width);
  return experts;
}

void read_scoring(Settings& settings, Scoring usual, ExpertsBlock& experts) {
  const bool is_sigmoid = usual == Scoring::sigmoid;
  settings.require<std::string>(scoring_name_key, is_sigmoid ? "sigmoid" : "softmax");
  const int64_t number =
      settings.size(scoring_key, is_sigmoid ? sigmoid_scoring : softmax_scoring, sigmoid_scoring);
  experts.scoring = number == sigmoid_scoring ? Scoring::sigmoid : Scoring::softmax;
}

void read_groups(Settings& settings, int64_t usual, ExpertsBlock& experts) {
  if (settings.find<int64_t>(keys::expert_groups).value_or(usual) <= 1) {
    return;
  }
  experts.groups = settings.size(keys::expert_groups, usual);
  experts.chosen_groups =
      settings.size(chosen_groups_key, usual > 1 ? std::optional(usual / 2) : std::nullopt);
}

// The settings say this in a dozen ways, and some GGUF files not at all; the tensors always do.
std::vector<bool> find_expert_layers(const Scope& model) {
  std::vector<bool> layers;
  for (const Scope& layer : model.layers()) {
    const auto has = [&](const TensorName& name) {
      return layer.tensors.has(layer.weight_of(name));
    };
    layers.push_back(has(tensors::router) || has(tensors::expert_downs) ||
                     has(tensors::expert_down));
  }
  const int64_t dense_count = std::find(layers.begin(), layers.end(), true) - layers.begin();
  model.settings.keep(dense_count_key, dense_count);
  return layers;
}

ExpertsBlock read_qwen_experts(Settings& settings, bool gguf_renormalizes,
                               bool folder_renormalizes) {
  read_activation(settings, Activation::silu);
  // Layers without experts would show as missing tensors; this names the cause.
  settings.require<int64_t>(keys::expert_period, 1);
  settings.require<std::vector<int64_t>>(dense_layers_key, {});
  const bool renormalizes =
      settings.find<bool>(keys::renormalizes)
          .value_or(settings.is_gguf() ? gguf_renormalizes : folder_renormalizes);
  if (renormalizes != gguf_renormalizes) {
    settings.keep(keys::renormalizes, renormalizes);
  }
  ExpertsBlock block = read_experts(settings, qwen_expert_width(settings), renormalizes);
  settings.size(keys::feed_forward_width, block.inner_width);  // unused, but GGUF's readers ask
  return block;
}

}  // namespace burro
