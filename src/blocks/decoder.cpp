#include "blocks/decoder.hpp"

namespace burro {

ValueId pre_norm_layers(const Scope& model, ValueId stream, const NormBlock& norm,
                        const Branch& attention, const Branch& feed_forward) {
  GraphBuilder& graph = model.graph;
  for (const Scope& layer : model.layers()) {
    stream = graph.add(stream, attention(layer, norm(layer, tensors::attention_norm, stream)));
    stream =
        graph.add(stream, feed_forward(layer, norm(layer, tensors::feed_forward_norm, stream)));
  }
  return norm(model, tensors::output_norm, stream);
}

}  // namespace burro
