#include "blocks/expert_weights.hpp"

#include <utility>
#include <vector>

#include "tensor/stack.hpp"
#include "tensor/views.hpp"

namespace burro {
namespace {

constexpr TensorName paired_biases{"", "layers.{}.mlp.experts.gate_up_proj_bias", bare};
constexpr TensorName down_biases{"", "layers.{}.mlp.experts.down_proj_bias", bare};

// Stacks `change(matrix)` for each matrix of `stack`.
template <class Change>
Weight for_each_expert(const Weight& stack, const Change& change) {
  const int64_t rows = stack.shape()[1];
  std::vector<Weight> matrices;
  matrices.reserve(stack.shape()[0]);
  for (int64_t expert = 0; expert < stack.shape()[0]; ++expert) {
    matrices.push_back(change(row_range(stack, expert * rows, rows)));
  }
  return stacked(std::move(matrices));
}

// GGUF has one tensor for all experts, and its early files and most folders one for each.
Weight read_stack(const Scope& layer, const TensorName& all, const TensorName& each,
                  const Shape& shape) {
  Tensors& tensors = layer.tensors;
  if (tensors.has(layer.weight_of(all)) ||
      (layer.settings.is_gguf() && !tensors.has(layer.weight_of(each)))) {
    return tensors.take(layer.weight_of(all), shape);
  }
  std::vector<Weight> matrices;
  for (TensorId id = layer.weight_of(each); id.expert < shape[0]; ++id.expert) {
    matrices.push_back(tensors.take(id, {shape[1], shape[2]}));
  }
  return stacked(std::move(matrices));
}

ExpertWeights read_apart(const Scope& layer, const ExpertsForm& form, int64_t width) {
  const auto read = [&](const TensorName& all, const TensorName& each, const Shape& shape) {
    ExpertStack stack{read_stack(layer, all, each, shape)};
    if (form.has_biases) {
      stack.bias = layer.tensors.take_floats(layer.bias_of(all), {shape[0], shape[1]});
    }
    return stack;
  };
  const Shape inward{form.experts, form.inner_width, width};
  const ExpertStack up = read(tensors::expert_ups, tensors::expert_up, inward);
  const ExpertStack down =
      read(tensors::expert_downs, tensors::expert_down, {form.experts, width, form.inner_width});
  if (!form.gated) {
    return {up, std::nullopt, down};
  }
  return {read(tensors::expert_gates, tensors::expert_gate, inward), up, down};
}

Shape turned_over(const Shape& shape) {
  return {shape[0], shape[2], shape[1]};
}

Weight read_matrices(const Scope& layer, const TensorName& name, const Shape& shape,
                     bool is_transposed) {
  const TensorId id = layer.weight_of(name);
  return is_transposed ? for_each_expert(layer.tensors.take(id, turned_over(shape)), transposed)
                       : layer.tensors.take(id, shape);
}

// Each expert's gate rows come first, then its up rows. Some folders hold [inputs, outputs], which
// shows since the two tensors cannot both be square.
ExpertWeights read_halves(const Scope& layer, const ExpertsForm& form, int64_t width) {
  const int64_t inner = form.inner_width;
  const Shape inward{form.experts, 2 * inner, width};
  const Shape outward{form.experts, width, inner};
  const auto looks_transposed = [&](const TensorName& name, const Shape& shape) {
    const Weight& found = layer.tensors.stored(layer.weight_of(name));
    return is_float(found.type()) && found.shape() != shape && found.shape() == turned_over(shape);
  };
  const bool is_transposed = looks_transposed(tensors::expert_gates_and_ups, inward) ||
                             looks_transposed(tensors::expert_downs, outward);
  const Weight both = read_matrices(layer, tensors::expert_gates_and_ups, inward, is_transposed);
  const auto half = [&](int number) {
    return ExpertStack{for_each_expert(
        both, [&](const Weight& matrix) { return row_range(matrix, number * inner, inner); })};
  };
  return {half(0), half(1), {read_matrices(layer, tensors::expert_downs, outward, is_transposed)}};
}

// Floats are stored as [inputs, outputs], and MXFP4 the usual way round.
Weight read_maybe_transposed(const Scope& layer, const TensorName& name, const Shape& shape) {
  return read_matrices(layer, name, shape,
                       is_float(layer.tensors.stored(layer.weight_of(name)).type()));
}

// A gate row, then an up row, and so on.
ExpertWeights read_alternating(const Scope& layer, const ExpertsForm& form, int64_t width) {
  const int64_t inner = form.inner_width;
  const Weight both =
      read_maybe_transposed(layer, tensors::expert_gates_and_ups, {form.experts, 2 * inner, width});
  const Weight biases =
      layer.tensors.take_floats(layer.weight_of(paired_biases), {form.experts, 2 * inner});
  const auto every_other = [&](int first) {
    const std::vector<int64_t> order = stretches(first, 1, inner, 2);
    return ExpertStack{
        for_each_expert(both, [&](const Weight& matrix) { return reordered(matrix, order); }),
        reordered_columns(biases, order)};
  };
  return {every_other(0),
          every_other(1),
          {read_maybe_transposed(layer, tensors::expert_downs, {form.experts, width, inner}),
           layer.tensors.take_floats(layer.weight_of(down_biases), {form.experts, width})}};
}

ExpertWeights read_any_form(const Scope& layer, const ExpertsForm& form, int64_t width) {
  if (form.has_biases) {
    return (layer.settings.is_gguf() ? read_apart : read_alternating)(layer, form, width);
  }
  const auto has = [&](const TensorName& name) { return layer.tensors.has(layer.weight_of(name)); };
  const bool is_joined =
      form.gated &&
      (has(tensors::expert_gates_and_ups) ||
       (!layer.settings.is_gguf() && has(tensors::expert_downs) && !has(tensors::expert_ups)));
  return (is_joined ? read_halves : read_apart)(layer, form, width);
}

void keep(const Scope& layer, const TensorName& name, const ExpertStack& stack) {
  layer.tensors.keep(layer.weight_of(name), stack.weight);
  if (stack.bias) {
    layer.tensors.keep_floats(layer.bias_of(name), *stack.bias);
  }
}

}  // namespace

ExpertWeights read_expert_weights(const Scope& layer, const ExpertsForm& form, int64_t width) {
  ExpertWeights weights = read_any_form(layer, form, width);
  if (weights.up) {
    keep(layer, tensors::expert_gates, weights.gate);
  }
  keep(layer, tensors::expert_ups, weights.up.value_or(weights.gate));
  keep(layer, tensors::expert_downs, weights.down);
  return weights;
}

}  // namespace burro
