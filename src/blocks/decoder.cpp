#include "blocks/decoder.hpp"

namespace burro {

Branch by_layer(std::vector<bool> layers, Branch chosen, Branch other) {
  return [layers = std::move(layers), chosen = std::move(chosen), other = std::move(other)](
             const Scope& layer, ValueId input) {
    return (layers[layer.layer] ? chosen : other)(layer, input);
  };
}

ValueId pre_norm_layers(const Scope& model, ValueId stream, const NormBlock& norm,
                        const Branch& mixer, const Branch& feed_forward, const LayerStyle& style) {
  GraphBuilder& graph = model.graph;
  for (const Scope& layer : model.layers()) {
    const ValueId mixed = mixer(layer, norm(layer, tensors::attention_norm, stream));
    stream = graph.add(stream, graph.scale(mixed, style.branch_scale));
    const ValueId fed = feed_forward(layer, norm(layer, style.feed_forward_norm, stream));
    stream = graph.add(stream, graph.scale(fed, style.branch_scale));
  }
  return norm(model, style.output_norm, stream);
}

}  // namespace burro
