#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/engine.hpp"

namespace burro {

// A text that gives one row: an embedding, or the scores of classes.
struct WholeInput {
  std::vector<Token> tokens;
  int64_t second_segment = INT64_MAX;  // where the second text of a pair begins
};

using OutputReceiver = FunctionRef<void(std::span<const float> row)>;

// Packs the inputs into batches, and delivers the row of each one's last token, in their order.
void read_packed(Engine& engine, std::span<const WholeInput> inputs, OutputReceiver receive);

}  // namespace burro
