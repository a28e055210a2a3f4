#include "engine/sequence.hpp"

#include <algorithm>

namespace burro {

Sequence::Sequence(PagePool& pool, int64_t capacity) : pool_(pool) {
  tokens_.reserve(capacity);
  pages_.reserve(pages_for(capacity));
}

Sequence::~Sequence() {
  truncate(0);
}

int64_t Sequence::pages_missing_for(int64_t count) const {
  return std::max<int64_t>(0, pages_for(size() + count) - std::ssize(pages_));
}

void Sequence::make_room_for(int64_t count) {
  while (pages_missing_for(count) > 0) {
    pages_.push_back(pool_.take());
  }
}

void Sequence::append(std::span<const Token> tokens) {
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
}

void Sequence::truncate(int64_t count) {
  tokens_.resize(std::min(count, size()));
  while (std::ssize(pages_) > pages_for(size())) {
    pool_.give_back(pages_.back());
    pages_.pop_back();
  }
}

std::span<const Token> Sequence::rewind_for(std::span<const Token> prompt) {
  const auto reusable_end = prompt.empty() ? prompt.end() : prompt.end() - 1;
  const auto difference =
      std::mismatch(tokens_.begin(), tokens_.end(), prompt.begin(), reusable_end);
  truncate(difference.first - tokens_.begin());
  return prompt.subspan(size());
}

}  // namespace burro
