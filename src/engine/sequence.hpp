#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/token.hpp"
#include "engine/state_store.hpp"

namespace burro {

// The tokens that a model has read, and the state that they left.
class Sequence {
 public:
  // Growing up to `capacity` tokens allocates nothing. The store outlives the sequence.
  Sequence(StateStore& store, int64_t capacity);
  Sequence(Sequence&& other) noexcept;
  Sequence& operator=(Sequence&&) = delete;
  ~Sequence();

  int64_t size() const { return static_cast<int64_t>(tokens_.size()); }
  std::span<const Token> tokens() const { return tokens_; }

  // Empties the sequence, and gives it what an encoder-decoder's encoder reads.
  void restart_with_source(std::span<const Token> source);
  std::span<const Token> source() const { return source_; }

  // The pages still to be taken before `count` more tokens fit.
  int64_t pages_missing_for(int64_t count) const;

  // Makes room for `tokens`, and describes the step that reads them.
  SequenceStep prepare(std::span<const Token> tokens);

  // One of these follows a prepared step: it has run, or it has failed on the way.
  void append(std::span<const Token> tokens);
  void abandon_step();

  // Whether `truncate` may have to go further back than asked: a window forgets, and a recurrent
  // state cannot be undone.
  bool forgets() const { return store_.window() > 0 || store_.is_recurrent(); }

  // Makes the present length one that `truncate` can return to, in place of any earlier one.
  void save();

  // Keeps the first `count` tokens if it can, or else those that were saved, or else none.
  void truncate(int64_t count);

  // Keeps what it can of the start that is shared with `prompt`, and returns the rest of the
  // prompt. The prompt's last token is always among the rest, because its logits are not kept.
  std::span<const Token> rewind_for(std::span<const Token> prompt);

 private:
  bool has_window_at(int64_t length) const;
  void return_to(int64_t length);
  void resize(std::vector<PageId>& table, StateKind kind, int64_t positions);
  void release_window_pages(int64_t first_page);

  StateStore& store_;
  std::vector<Token> tokens_;
  std::vector<PageId> pages_;
  std::vector<PageId> window_pages_;
  StateId slot_ = no_state;
  int64_t saved_size_ = 0;
  StateId saved_slot_ = no_state;
  std::vector<Token> source_;
  std::vector<PageId> source_pages_;
};

}  // namespace burro
