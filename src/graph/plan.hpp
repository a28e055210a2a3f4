#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.hpp"
#include "base/token.hpp"
#include "graph/profile.hpp"

namespace burro {

// Attention state is kept in pages. A page holds this many positions, for every layer.
constexpr int page_tokens = 64;

using PageId = int32_t;

// One sequence's share of a run.
struct SequenceStep {
  std::span<const Token> tokens;

  // The position of the first token. State for all earlier positions is in `pages`.
  int64_t start = 0;

  // Entry i holds the positions from i * page_tokens. It reaches past the last of `tokens`.
  std::span<const PageId> pages;

  // How many of the last tokens have their output computed.
  int64_t wanted_rows = 0;
};

// Takes the output of token `index` of step `sequence`. The row is valid during the call only.
using RowReceiver = FunctionRef<void(int sequence, int64_t index, std::span<const float> row)>;

// A graph compiled for one back end, with its weights, scratch and state. One run at a time.
class Plan {
 public:
  virtual ~Plan() = default;

  // The most tokens that one run takes, over all its sequences.
  virtual int64_t max_batch_tokens() const = 0;

  // Pages are numbered from 0. Each takes memory only once it is used, and needs no clearing.
  virtual int64_t page_count() const = 0;

  // A page's bytes, in a layout private to the back end.
  virtual std::span<std::byte> page_memory(PageId page) = 0;

  // Delivers the wanted rows in batch order, on the calling thread. Allocates nothing.
  virtual void run(std::span<const SequenceStep> batch, RowReceiver receive) = 0;

  // Calls `runs`, and returns what the ops have cost meanwhile.
  virtual Profile profile(FunctionRef<void()> runs) = 0;
};

}  // namespace burro
