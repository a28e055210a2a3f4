#pragma once

#include <cstdint>

#include "blocks/scope.hpp"

// RWKV 7's two blocks. Each projection in them reads its own blend of a token and the one before.
namespace burro {

class TimeMixBlock {
 public:
  explicit TimeMixBlock(Settings& settings);

  // Layers are built in order, since each mixes the first one's values into its own.
  ValueId operator()(const Scope& layer, ValueId input);

 private:
  ValueId values(const Scope& layer, ValueId input);
  ValueId normalised(const Scope& layer, ValueId scanned) const;

  int64_t head_size_;
  int64_t heads_;
  ValueId first_values_ = no_value;
};

struct ChannelMixBlock {
  int64_t inner_width;

  ValueId operator()(const Scope& layer, ValueId input) const;
};

}  // namespace burro
