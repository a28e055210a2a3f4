#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/sequence.hpp"
#include "engine/state_store.hpp"
#include "graph/plan.hpp"

namespace burro {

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
  // How many sequences the plan has state for.
  int64_t sequences = INT64_MAX;
};

// More tokens for one sequence.
struct Feed {
  Sequence* sequence = nullptr;
  std::span<const Token> tokens;

  // How many of the last tokens have their logits computed.
  int64_t wanted_rows = 0;
  // Where the second text of a pair begins.
  int64_t second_segment = INT64_MAX;
};

// Admits tokens, gives them pages, and runs them on a plan in batches.
class Engine {
 public:
  Engine(Plan& plan, const EngineLimits& limits);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  int64_t vocabulary_size() const { return limits_.vocabulary_size; }
  int64_t row_size() const { return limits_.row_size.value_or(vocabulary_size()); }
  std::optional<Token> decoder_start() const { return limits_.decoder_start; }
  int64_t most_sequences() const { return limits_.sequences; }
  int64_t batch_tokens() const { return plan_.max_batch_tokens(); }
  int64_t free_pages() const { return store_.available(StateKind::page); }

  // The longest sequence: less than was wished for if the plan is short of pages.
  int64_t context() const { return context_; }

  // "2048 tokens (the model's limit)"
  std::string describe_context() const;

  // Fails, with both counts, if `token_count` is more than the context. `what` is "the prompt".
  void check_fits(std::string_view what, int64_t token_count) const;

  void check_in_vocabulary(std::span<const Token> tokens) const;
  void check_has_pages(int64_t count) const;

  // Fails for an encoder, and for an encoder-decoder too. `what` is "perplexity".
  void check_is_decoder(std::string_view what) const;

  Sequence new_sequence() { return {store_, context_}; }

  // Extends each of the sequences, which are distinct. `receive` gets the number of the feed and
  // an index into its tokens. Bad input fails before anything has run.
  // Returns false if `cancel` was found set before a batch; finished batches stay in the sequences.
  bool feed(std::span<const Feed> feeds, RowReceiver receive,
            const std::atomic<bool>* cancel = nullptr);
  bool feed(const Feed& one, RowReceiver receive, const std::atomic<bool>* cancel = nullptr) {
    return feed(std::span(&one, 1), receive, cancel);
  }

  Profile profile(FunctionRef<void()> feeds) { return plan_.profile(feeds); }

 private:
  // A place among the tokens of all feeds.
  struct Cursor {
    size_t feed = 0;
    int64_t offset = 0;
  };

  void admit(std::span<const Feed> feeds) const;

  void admit(const Feed& feed) const;

  // Fills the batch from `cursor` on, and returns where it ends.
  Cursor cut_batch(std::span<const Feed> feeds, Cursor cursor);

  void run_batch(std::span<const Feed> feeds, RowReceiver receive);

  Plan& plan_;
  EngineLimits limits_;
  int64_t context_;
  StateStore store_;
  std::vector<SequenceStep> batch_;
  std::vector<Cursor> origins_;  // where each step of the batch begins
};

// The receiver for feeds that want no rows.
inline constexpr auto ignore_rows = [](int, int64_t, std::span<const float>) {};

}  // namespace burro
