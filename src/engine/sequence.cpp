#include "engine/sequence.hpp"

#include <algorithm>
#include <utility>

namespace burro {

Sequence::Sequence(StateStore& store, int64_t capacity) : store_(store) {
  tokens_.reserve(capacity);
  pages_.reserve(pages_for(capacity));
  window_pages_.reserve(pages_for(capacity));
}

Sequence::Sequence(Sequence&& other) noexcept
    : store_(other.store_),
      tokens_(std::move(other.tokens_)),
      pages_(std::move(other.pages_)),
      window_pages_(std::move(other.window_pages_)),
      slot_(std::exchange(other.slot_, no_state)),
      saved_size_(other.saved_size_),
      saved_slot_(std::exchange(other.saved_slot_, no_state)),
      source_(std::move(other.source_)),
      source_pages_(std::move(other.source_pages_)) {}

Sequence::~Sequence() {
  restart_with_source({});
}

void Sequence::restart_with_source(std::span<const Token> source) {
  return_to(0);
  source_.assign(source.begin(), source.end());
  resize(source_pages_, StateKind::page, 0);
}

int64_t Sequence::pages_missing_for(int64_t count) const {
  return std::max<int64_t>(0, pages_for(size() + count) - std::ssize(pages_)) +
         pages_for(std::ssize(source_)) - std::ssize(source_pages_);
}

SequenceStep Sequence::prepare(std::span<const Token> tokens) {
  const int64_t end = size() + std::ssize(tokens);
  resize(source_pages_, StateKind::page, std::ssize(source_));
  resize(pages_, StateKind::page, end);
  resize(window_pages_, StateKind::window_page, store_.window() > 0 ? end : 0);
  if (store_.is_recurrent() && slot_ == no_state) {
    slot_ = store_.take(StateKind::slot);
  }
  return {.tokens = tokens,
          .start = size(),
          .pages = pages_,
          .window_pages = window_pages_,
          .slot = slot_,
          .source = {source_, source_pages_}};
}

void Sequence::append(std::span<const Token> tokens) {
  const int64_t first_page = window_start(size(), store_.window()) / page_tokens;
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  release_window_pages(first_page);
}

void Sequence::abandon_step() {
  return_to(store_.is_recurrent() ? saved_size_ : size());
}

void Sequence::save() {
  if (slot_ != no_state) {
    saved_slot_ = saved_slot_ == no_state ? store_.take(StateKind::slot) : saved_slot_;
    store_.copy_slot(slot_, saved_slot_);
  }
  saved_size_ = size();
  release_window_pages(0);
}

void Sequence::truncate(int64_t count) {
  if (count >= size()) {
    return;
  }
  if (!store_.is_recurrent() && has_window_at(count)) {
    return_to(count);
  } else {
    return_to(saved_size_ <= count ? saved_size_ : 0);
  }
}

std::span<const Token> Sequence::rewind_for(std::span<const Token> prompt) {
  const auto reusable_end = prompt.empty() ? prompt.end() : prompt.end() - 1;
  const auto difference =
      std::mismatch(tokens_.begin(), tokens_.end(), prompt.begin(), reusable_end);
  truncate(difference.first - tokens_.begin());
  return prompt.subspan(size());
}

// Whether the window pages are there to go on from `length` tokens.
bool Sequence::has_window_at(int64_t length) const {
  if (store_.window() == 0) {
    return true;
  }
  const auto begin = window_pages_.begin() + window_start(length, store_.window()) / page_tokens;
  const auto end = window_pages_.begin() + pages_for(length);
  return std::find(begin, end, no_state) == end;
}

// With a recurrent state, `length` is the saved one or 0.
void Sequence::return_to(int64_t length) {
  tokens_.resize(length);
  saved_size_ = saved_size_ <= length ? saved_size_ : 0;
  resize(pages_, StateKind::page, length);
  resize(window_pages_, StateKind::window_page, store_.window() > 0 ? length : 0);
  release_window_pages(0);
  if (length == 0) {
    store_.give_back(StateKind::slot, saved_slot_);
    store_.give_back(StateKind::slot, slot_);
  } else if (slot_ != no_state) {
    store_.copy_slot(saved_slot_, slot_);
  }
}

void Sequence::resize(std::vector<PageId>& table, StateKind kind, int64_t positions) {
  while (std::ssize(table) < pages_for(positions)) {
    table.push_back(store_.take(kind));
  }
  while (std::ssize(table) > pages_for(positions)) {
    store_.give_back(kind, table.back());
    table.pop_back();
  }
}

// Of the pages from `first_page` on, those that neither the next token nor the saved state reads.
void Sequence::release_window_pages(int64_t first_page) {
  const int64_t first_saved = window_start(saved_size_, store_.window()) / page_tokens;
  const int64_t first_needed = window_start(size(), store_.window()) / page_tokens;
  for (int64_t page = first_page; page < first_needed; ++page) {
    if (page < first_saved || page >= pages_for(saved_size_)) {
      store_.give_back(StateKind::window_page, window_pages_[page]);
    }
  }
}

}  // namespace burro
