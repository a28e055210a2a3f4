#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "engine/state/sequence.hpp"
#include "graph/plan.hpp"

namespace burro {

class ContextOverflow : public Error {
 public:
  // `what` is "the prompt", and `limit` is "2048 tokens".
  ContextOverflow(std::string_view what, int64_t token_count, int64_t context_tokens,
                  std::string_view limit)
      : Error(fmt::format("{} has {} tokens, but the context holds {}", what, token_count, limit)),
        tokens(token_count),
        context(context_tokens) {}

  int64_t tokens;
  int64_t context;
};

struct EngineLimits {
  int64_t vocabulary_size = 0;

  // The longest sequence that the model allows, and the longest that is wished for.
  int64_t model_context = 0;
  int64_t wanted_context = 0;
  // The width of the output, if it is not logits.
  std::optional<int64_t> row_size;
  // Every token sees all others, so a sequence comes in one feed and is never cut.
  bool reads_whole_inputs = false;
  // The first token of an encoder-decoder's answer.
  std::optional<Token> decoder_start;
  int64_t adapters = 0;
};

// "2048 tokens (the model's limit)"
std::string describe_context_of(int64_t context, const EngineLimits& limits);

// More tokens for one sequence.
struct Feed {
  Sequence* sequence = nullptr;
  std::span<const Token> tokens;

  // How many of the last tokens have their logits computed.
  int64_t wanted_rows = 0;
  // Where the second text of a pair begins.
  int64_t second_segment = INT64_MAX;
};

// A loaded model: it checks tokens, gives them state, and runs them on a plan in batches.
class Engine {
 public:
  // Without a ledger, only the plan's capacity limits the state.
  Engine(Plan& plan, const EngineLimits& limits, MemoryLedger* ledger = nullptr);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  int64_t vocabulary_size() const { return limits_.vocabulary_size; }
  int64_t row_size() const { return limits_.row_size.value_or(vocabulary_size()); }
  std::optional<Token> decoder_start() const { return limits_.decoder_start; }
  int64_t adapters() const { return limits_.adapters; }
  int64_t batch_tokens() const { return plan_.max_batch_tokens(); }
  Plan& plan() { return plan_; }
  StateStore& store() { return store_; }

  // The longest sequence: less than was wished for if memory is short.
  int64_t context() const;

  std::string describe_context() const;

  // Throws ContextOverflow if `token_count` is more than the context. `what` is "the prompt".
  void check_fits(std::string_view what, int64_t token_count) const;

  void check_in_vocabulary(std::span<const Token> tokens) const;

  // How many sequences of `length` tokens there is memory for.
  int64_t sequences_that_fit(int64_t length) const;

  // Fails for an encoder, and for an encoder-decoder too. `what` is "perplexity".
  void check_is_decoder(std::string_view what) const;

  Sequence new_sequence() { return Sequence(store_); }

  // Extends each of the sequences, which are distinct. `receive` gets the number of the feed and
  // an index into its tokens. Bad input fails before anything has run.
  void feed(std::span<const Feed> feeds, RowReceiver receive);
  void feed(const Feed& one, RowReceiver receive) { feed(std::span(&one, 1), receive); }

  // Changes with the layout of state, the instruction set and most of the weights.
  Hash fingerprint();

 private:
  // A place among the tokens of all feeds.
  struct Cursor {
    size_t feed = 0;
    int64_t offset = 0;
  };

  void admit(const Feed& feed) const;

  // Fills the batch from `cursor` on, and returns where it ends.
  Cursor cut_batch(std::span<const Feed> feeds, Cursor cursor);

  void run_batch(std::span<const Feed> feeds, RowReceiver receive);

  Plan& plan_;
  EngineLimits limits_;
  MemoryLedger own_ledger_;
  StateStore store_;
  std::vector<SequenceStep> batch_;
  std::vector<Cursor> origins_;  // where each step of the batch begins
};

}  // namespace burro
