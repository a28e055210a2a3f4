#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/token.hpp"
#include "engine/page_pool.hpp"

namespace burro {

// The tokens that a model has read, and the pages that hold their state.
class Sequence {
 public:
  // Growing up to `capacity` tokens allocates nothing. The pool outlives the sequence.
  Sequence(PagePool& pool, int64_t capacity);
  Sequence(Sequence&&) noexcept = default;
  Sequence& operator=(Sequence&&) = delete;
  ~Sequence();

  int64_t size() const { return static_cast<int64_t>(tokens_.size()); }
  std::span<const Token> tokens() const { return tokens_; }
  std::span<const PageId> pages() const { return pages_; }

  // The pages still to be taken before `count` more tokens fit.
  int64_t pages_missing_for(int64_t count) const;

  // The pool has the missing pages.
  void make_room_for(int64_t count);

  // Records tokens whose state has been written.
  void append(std::span<const Token> tokens);

  // Forgets all but the first `count` tokens, and returns spare pages to the pool.
  void truncate(int64_t count);

  // Keeps the start that is shared with `prompt` and returns the rest of the prompt. The prompt's
  // last token is always among the rest, because its logits are not kept.
  std::span<const Token> rewind_for(std::span<const Token> prompt);

 private:
  PagePool& pool_;
  std::vector<Token> tokens_;
  std::vector<PageId> pages_;
};

}  // namespace burro
