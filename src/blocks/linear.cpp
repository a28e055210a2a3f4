#include "blocks/linear.hpp"

#include <numeric>

#include "tensor/views.hpp"

namespace burro {

Bias read_bias(const Settings& settings, const Key& key, bool usually_present) {
  if (settings.is_gguf()) {
    return Bias::if_present;
  }
  return settings.find<bool>(key).value_or(usually_present) ? Bias::required : Bias::absent;
}

bool has_bias(const Scope& scope, const TensorName& name, Bias bias) {
  return bias == Bias::required ||
         (bias == Bias::if_present && scope.tensors.has(scope.bias_of(name)));
}

LinearWeights LinearWeights::with_outputs(const std::vector<int64_t>& order) const {
  return {reordered(weight, order), bias ? std::optional(reordered(*bias, order)) : std::nullopt};
}

LinearWeights linear_weights(const Scope& scope, const TensorName& name, int64_t inputs,
                             int64_t outputs, Bias bias) {
  LinearWeights weights{scope.tensors.get(scope.weight_of(name), {outputs, inputs})};
  if (has_bias(scope, name, bias)) {
    weights.bias = scope.tensors.get(scope.bias_of(name), {outputs});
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

std::vector<ValueId> linear_parts(const Scope& scope, ValueId input, const LinearWeights& weights,
                                  std::initializer_list<int64_t> widths) {
  std::vector<ValueId> parts;
  int64_t first = 0;
  for (const int64_t width : widths) {
    parts.push_back(linear(scope, input, weights.with_outputs(stretches(first, width))));
    first += width;
  }
  return parts;
}

std::vector<ValueId> linear_parts(const Scope& scope, const TensorName& name, ValueId input,
                                  std::initializer_list<int64_t> widths, Bias bias) {
  const int64_t outputs = std::reduce(widths.begin(), widths.end());
  const LinearWeights all = linear_weights(scope, name, scope.graph.width(input), outputs, bias);
  return linear_parts(scope, input, all, widths);
}

}  // namespace burro
