#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.hpp"
#include "base/token.hpp"
#include "graph/profile.hpp"
#include "graph/state_sizes.hpp"

namespace burro {

using StateId = int32_t;
using PageId = StateId;

// In the place of a window page that the window has left behind, or of a slot that is not needed.
constexpr StateId no_state = -1;

// What an encoder-decoder's decoder attends to.
struct SourceStep {
  // The encoder reads them, all at once, in the step that starts the sequence.
  std::span<const Token> tokens;
  std::span<const PageId> pages;
};

// One sequence's share of a run.
struct SequenceStep {
  std::span<const Token> tokens;
  // The position of the first token. The state of all earlier ones is in the pages and the slot.
  int64_t start = 0;
  // Entry i holds the positions from i * page_tokens. It reaches past the last of `tokens`.
  std::span<const PageId> pages;
  // How many of the last tokens have their output computed.
  int64_t wanted_rows = 0;
  // Like `pages`, but entries before the first token's window are not read.
  std::span<const PageId> window_pages;
  // It is updated in place.
  StateId slot = no_state;
  SourceStep source;
  // Where the second text of a pair begins.
  int64_t second_segment = INT64_MAX;
  // How strongly each adapter applies, and 0 for the rest. Without any, each has its usual scale.
  std::span<const float> adapter_scales;
};

// Takes the output of token `index` of step `sequence`. The row is valid during the call only.
using RowReceiver = FunctionRef<void(int sequence, int64_t index, std::span<const float> row)>;

// The receiver for runs that want no rows.
inline constexpr auto ignore_rows = [](int, int64_t, std::span<const float>) {};

// A graph compiled for one back end, with its weights, scratch and state. One run at a time.
class Plan {
 public:
  virtual ~Plan() = default;

  // The most tokens that one run takes, over all its sequences.
  virtual int64_t max_batch_tokens() const = 0;

  virtual StateSizes state_sizes() const = 0;

  // Each piece of state takes memory only once it is used, and needs no clearing. There are no
  // window pages without a window, and no slots without a recurrent layer.
  virtual int64_t capacity(StateKind kind) const = 0;

  // The bytes of one, in a layout private to the back end. A copy of them is a copy of the state.
  // It fails if they are not all in this process's memory.
  virtual std::span<std::byte> memory(StateKind kind, StateId id) = 0;

  virtual void copy(StateKind kind, StateId source, StateId target) {
    std::ranges::copy(memory(kind, source), memory(kind, target).begin());
  }

  // Gives the memory of one back to the system, until it is used again.
  virtual void release(StateKind kind, StateId id) = 0;

  // Delivers the wanted rows in batch order, on the calling thread. Allocates nothing.
  virtual void run(std::span<const SequenceStep> batch, RowReceiver receive) = 0;

  // A run in two halves, so that a pipeline's stages can work on `depth` batches at once. They have
  // different sequences, last until they are finished, and finish in order. Only `finish` throws.
  virtual int depth() const { return 1; }
  virtual void start(std::span<const SequenceStep> /*batch*/) {}
  virtual void finish(std::span<const SequenceStep> batch, RowReceiver receive) {
    run(batch, receive);
  }

  // Calls `runs`, and returns what the ops have cost meanwhile.
  virtual Profile profile(FunctionRef<void()> runs) = 0;
};

}  // namespace burro
