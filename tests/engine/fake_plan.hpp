#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <utility>
#include <vector>

#include "graph/plan.hpp"

namespace burro::testing {

// A plan whose state is the tokens themselves. It reads each history back through the page table,
// so a mistake in pages or positions changes the logits.
class FakePlan : public Plan {
 public:
  using Logits = std::function<std::vector<float>(const std::vector<Token>& history)>;

  FakePlan(Logits logits, int64_t max_batch_tokens, int64_t page_count)
      : logits_(std::move(logits)),
        max_batch_tokens_(max_batch_tokens),
        slots_(page_count * page_tokens, -1) {}

  int64_t max_batch_tokens() const override { return max_batch_tokens_; }
  int64_t page_count() const override { return std::ssize(slots_) / page_tokens; }

  std::span<std::byte> page_memory(PageId page) override {
    return std::as_writable_bytes(std::span(slots_).subspan(page * page_tokens, page_tokens));
  }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    batch_sizes.push_back(0);
    for (size_t number = 0; number < batch.size(); ++number) {
      const SequenceStep& step = batch[number];
      const int64_t count = std::ssize(step.tokens);
      batch_sizes.back() += count;
      for (int64_t index = 0; index < count; ++index) {
        slot(step, step.start + index) = step.tokens[index];
        if (index >= count - step.wanted_rows) {
          receive(static_cast<int>(number), index, logits_(history(step, step.start + index + 1)));
        }
      }
    }
    EXPECT_LE(batch_sizes.back(), max_batch_tokens_);
  }

  Profile profile(FunctionRef<void()> runs) override {
    const int64_t runs_before = std::ssize(batch_sizes);
    runs();
    return {{.name = "run", .calls = std::ssize(batch_sizes) - runs_before}};
  }

  std::vector<int64_t> batch_sizes;  // the tokens in each run so far

 private:
  Token& slot(const SequenceStep& step, int64_t position) {
    EXPECT_LT(position / page_tokens, std::ssize(step.pages));
    return slots_.at(step.pages[position / page_tokens] * page_tokens + position % page_tokens);
  }

  std::vector<Token> history(const SequenceStep& step, int64_t length) {
    std::vector<Token> tokens(length);
    for (int64_t position = 0; position < length; ++position) {
      tokens[position] = slot(step, position);
    }
    return tokens;
  }

  Logits logits_;
  int64_t max_batch_tokens_;
  std::vector<Token> slots_;
};

}  // namespace burro::testing
