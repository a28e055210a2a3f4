#include "blocks/feed_forward.hpp"

#include <string>

namespace burro {

ValueId FeedForwardBlock::operator()(const Scope& layer, ValueId input) const {
  GraphBuilder& graph = layer.graph;
  const ValueId first = linear(layer, gated ? names.gate : names.up, input, inner_width, bias);
  ValueId inner = graph.activate(first, activation);
  if (gated) {
    inner = graph.multiply(inner, linear(layer, names.up, input, inner_width, bias));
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
