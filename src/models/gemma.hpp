#pragma once

#include "blocks/decoder.hpp"

// What the Gemmas share.
namespace burro::architectures::gemma {

constexpr TensorName feed_forward_norm{"blk.{}.ffn_norm", "layers.{}.pre_feedforward_layernorm"};
constexpr TensorName post_feed_forward_norm{"blk.{}.post_ffw_norm",
                                            "layers.{}.post_feedforward_layernorm"};

constexpr double global_base = 1e6;
constexpr int64_t window_period = 6;

// Refuses the variants that are not implemented.
void check_settings(const Settings& settings);

ValueId scaled_embedding(const Scope& model);
FeedForwardBlock geglu(int64_t inner_width);

// Each adds to the stream, with a norm before the branch and another after it.
ValueId add_attention(const Scope& layer, ValueId stream, const NormBlock& norm,
                      const Branch& attention);
ValueId add_feed_forward(const Scope& layer, ValueId stream, const NormBlock& norm,
                         const Branch& feed_forward);

ValueId capped_head(const Scope& model, ValueId stream, const NormBlock& norm, double cap);

}  // namespace burro::architectures::gemma
