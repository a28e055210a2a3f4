#include "blocks/norm.hpp"

namespace burro {
namespace {

// What transformers assumes where a configuration is silent.
constexpr double usual_rms_epsilon = 1e-6;
constexpr double usual_layer_norm_epsilon = 1e-5;

}  // namespace

ValueId NormBlock::operator()(const Scope& scope, const TensorName& name, ValueId input,
                              std::optional<int64_t> size) const {
  const Shape shape{size.value_or(scope.graph.width(input))};
  return scope.graph.norm({
      .input = input,
      .weight = scope.constant(scope.weight_of(name), shape),
      .bias = kind == NormKind::layer ? scope.constant(scope.bias_of(name), shape) : no_value,
      .kind = kind,
      .epsilon = epsilon,
  });
}

NormBlock read_rms_norm(Settings& settings) {
  return {NormKind::rms, static_cast<float>(settings.number(keys::rms_epsilon, usual_rms_epsilon))};
}

NormBlock read_layer_norm(Settings& settings) {
  const double epsilon = settings.number(keys::layer_norm_epsilon, usual_layer_norm_epsilon);
  return {NormKind::layer, static_cast<float>(epsilon)};
}

}  // namespace burro
