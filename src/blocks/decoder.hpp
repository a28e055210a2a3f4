#pragma once

#include <functional>

#include "blocks/attention.hpp"
#include "blocks/embedding.hpp"
#include "blocks/experts.hpp"
#include "blocks/feed_forward.hpp"
#include "blocks/norm.hpp"

namespace burro {

// A block that maps rows of the residual stream to rows of the same width.
using Branch = std::function<ValueId(const Scope& layer, ValueId input)>;

// The most common arrangement of blocks: in each layer, attention and then a feed-forward network
// read a normalised copy of the residual stream and add to it. Returns the stream, normalised.
ValueId pre_norm_layers(const Scope& model, ValueId stream, const NormBlock& norm,
                        const Branch& attention, const Branch& feed_forward);

}  // namespace burro
