#include "blocks/linear.hpp"

#include "tensor/views.hpp"

namespace burro {

Bias read_bias(const Settings& settings, const Key& key) {
  if (settings.is_gguf()) {
    return Bias::if_present;
  }
  return settings.find<bool>(key).value_or(false) ? Bias::required : Bias::absent;
}

LinearWeights LinearWeights::with_outputs(const std::vector<int64_t>& order) const {
  return {reordered(weight, order), bias ? std::optional(reordered(*bias, order)) : std::nullopt};
}

LinearWeights linear_weights(const Scope& scope, const TensorName& name, int64_t inputs,
                             int64_t outputs, Bias bias) {
  LinearWeights weights{scope.tensors.get(scope.weight_of(name), {outputs, inputs})};
  const TensorId bias_id = scope.bias_of(name);
  if (bias == Bias::required || (bias == Bias::if_present && scope.tensors.has(bias_id))) {
    weights.bias = scope.tensors.get(bias_id, {outputs});
  }
  return weights;
}

ValueId linear(const Scope& scope, ValueId input, const LinearWeights& weights) {
  GraphBuilder& graph = scope.graph;
  const ValueId product = graph.matmul(input, graph.constant(weights.weight));
  return weights.bias ? graph.add(product, graph.constant(*weights.bias)) : product;
}

ValueId linear(const Scope& scope, const TensorName& name, ValueId input, int64_t outputs,
               Bias bias) {
  return linear(scope, input, linear_weights(scope, name, scope.graph.width(input), outputs, bias));
}

}  // namespace burro
