#include "backends/cpu/batch.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace burro::cpu {

Batch::Batch(int64_t max_tokens) : max_tokens_(max_tokens) {
  tokens_.reserve(max_tokens);
  wanted_.reserve(max_tokens);
}

void Batch::assign(std::span<const SequenceStep> steps, int64_t page_count) {
  tokens_.clear();
  wanted_.clear();
  for (int sequence = 0; sequence < std::ssize(steps); ++sequence) {
    const SequenceStep& step = steps[sequence];
    check(step, page_count);
    const auto count = static_cast<int32_t>(step.tokens.size());
    for (int32_t index = 0; index < count; ++index) {
      const auto position = static_cast<int32_t>(step.start + index);
      tokens_.push_back({&step, sequence, index, position, static_cast<int32_t>(tokens_.size())});
      if (index >= count - step.wanted_rows) {
        wanted_.push_back(tokens_.back());
      }
    }
  }
}

void Batch::check(const SequenceStep& step, int64_t page_count) const {
  if (std::ssize(tokens_) + std::ssize(step.tokens) > max_tokens_) {
    fail("a batch holds more than the plan's {} tokens", max_tokens_);
  }
  const int64_t end = step.start + std::ssize(step.tokens);
  const int64_t pages = divide_rounding_up(end, page_tokens);
  if (step.start < 0 || pages > std::ssize(step.pages)) {
    fail("{} pages do not cover positions {} to {}", step.pages.size(), step.start, end);
  }
  for (const PageId page : step.pages.first(pages)) {
    if (page < 0 || page >= page_count) {
      fail("page {} is not one of the plan's {}", page, page_count);
    }
  }
}

}  // namespace burro::cpu
