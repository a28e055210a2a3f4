#include "blocks/feed_forward.hpp"

#include <string>

#include "tensor/stack.hpp"

namespace burro {
namespace {

// `half` is 0 for the gate, and 1 for the up matrix.
LinearWeights inward_weights(const FeedForwardBlock& block, const Scope& layer, int64_t width,
                             int half) {
  const TensorName& name = half == 0 ? block.names.gate : block.names.up;
  if (!block.names.gate_and_up || layer.settings.is_gguf()) {
    return linear_weights(layer, name, width, block.inner_width, block.bias);
  }
  const Weight both =
      layer.tensors.take(layer.weight_of(*block.names.gate_and_up), {2 * block.inner_width, width});
  const Weight part = row_range(both, half * block.inner_width, block.inner_width);
  layer.tensors.keep(layer.weight_of(name), part);
  return {part};
}

}  // namespace

ValueId FeedForwardBlock::operator()(const Scope& layer, ValueId input) const {
  GraphBuilder& graph = layer.graph;
  const auto inward = [&](int half) {
    return linear(layer, input, inward_weights(*this, layer, graph.width(input), half));
  };
  ValueId inner = graph.activate(inward(gated ? 0 : 1), activation);
  if (gated) {
    inner = graph.multiply(inner, inward(1));
  }
  return linear(layer, names.down, inner, graph.width(input), bias);
}

void require_silu(const Settings& settings) {
  if (settings.find<std::string>(keys::activation) != "swish") {
    settings.require<std::string>(keys::activation, "silu");
  }
}

FeedForwardBlock read_swiglu(Settings& settings) {
  require_silu(settings);
  return {
      .inner_width = settings.size(keys::feed_forward_width),
      .activation = Activation::silu,
      .gated = true,
      .bias = read_bias(settings, keys::feed_forward_bias),
  };
}

}  // namespace burro
