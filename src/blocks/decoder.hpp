#pragma once

#include "blocks/attention.hpp"
#include "blocks/embedding.hpp"
#include "blocks/feed_forward.hpp"
#include "blocks/norm.hpp"

namespace burro {

// The most common arrangement of blocks: in each layer, attention and then a feed-forward network
// read a normalised copy of the residual stream and add to it. Returns the stream, normalised.
ValueId pre_norm_layers(const Scope& model, ValueId stream, const NormBlock& norm,
                        const AttentionBlock& attention, const FeedForwardBlock& feed_forward);

}  // namespace burro
