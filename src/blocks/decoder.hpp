#pragma once

#include <functional>

#include "blocks/attention.hpp"
#include "blocks/embedding.hpp"
#include "blocks/experts.hpp"
#include "blocks/feed_forward.hpp"
#include "blocks/layer_kinds.hpp"
#include "blocks/norm.hpp"

namespace burro {

// A block that maps rows of the residual stream to rows of the same width.
using Branch = std::function<ValueId(const Scope& layer, ValueId input)>;

// Uses `chosen` in the layers that are set, and `other` in the rest.
Branch by_layer(std::vector<bool> layers, Branch chosen, Branch other);

struct LayerStyle {
  TensorName feed_forward_norm = tensors::feed_forward_norm;
  TensorName output_norm = tensors::output_norm;
  double branch_scale = 1;
};

// The most common arrangement of blocks: in each layer, a mixer of tokens and then a feed-forward
// network read a normalised copy of the residual stream and add to it. Returns the stream,
// normalised.
ValueId pre_norm_layers(const Scope& model, ValueId stream, const NormBlock& norm,
                        const Branch& mixer, const Branch& feed_forward,
                        const LayerStyle& style = {});

}  // namespace burro
