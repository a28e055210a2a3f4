#include "engine/engine.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace burro {

Engine::Engine(Plan& plan, const EngineLimits& limits)
    : plan_(plan),
      limits_(limits),
      context_(std::min(limits.wanted_context, plan.capacity(StateKind::page) * page_tokens)),
      store_(plan) {
  batch_.reserve(plan.max_batch_tokens());
  origins_.reserve(plan.max_batch_tokens());
}

std::string Engine::describe_context() const {
  if (context_ == limits_.model_context) {
    return fmt::format("{} tokens (the model's limit)", context_);
  }
  const std::string_view cause =
      context_ < limits_.wanted_context ? "all that fits in the memory budget" : "as requested";
  return fmt::format("{} tokens ({}; the model allows {})", context_, cause, limits_.model_context);
}

void Engine::check_fits(std::string_view what, int64_t token_count) const {
  if (token_count > context_) {
    fail("{} has {} tokens, but the context holds {}", what, token_count, describe_context());
  }
}

void Engine::check_in_vocabulary(std::span<const Token> tokens) const {
  for (const Token token : tokens) {
    if (token < 0 || token >= vocabulary_size()) {
      fail("token id {} is outside the model's vocabulary, 0 to {}", token, vocabulary_size() - 1);
    }
  }
}

void Engine::check_has_pages(int64_t count) const {
  if (count > free_pages()) {
    fail("the sequences need room for {} more tokens, but the memory budget leaves room for {}",
         count * page_tokens, free_pages() * page_tokens);
  }
}

void Engine::check_is_decoder(std::string_view what) const {
  if (limits_.row_size) {
    fail("{} needs a model that continues text, and this is an encoder; try `burro embed`", what);
  }
  if (limits_.decoder_start) {
    fail("{} needs a model that continues text, and this is an encoder-decoder", what);
  }
}

bool Engine::feed(std::span<const Feed> feeds, RowReceiver receive,
                  const std::atomic<bool>* cancel) {
  admit(feeds);
  Cursor cursor;
  while (cursor.feed < feeds.size()) {
    if (cancel != nullptr && *cancel) {
      return false;
    }
    cursor = cut_batch(feeds, cursor);
    if (!batch_.empty()) {
      run_batch(feeds, receive);
    }
  }
  return true;
}

void Engine::admit(std::span<const Feed> feeds) const {
  int64_t missing_pages = 0;
  for (const Feed& feed : feeds) {
    admit(feed);
    missing_pages += feed.sequence->pages_missing_for(std::ssize(feed.tokens));
  }
  check_has_pages(missing_pages);
}

void Engine::admit(const Feed& feed) const {
  const Sequence& sequence = *feed.sequence;
  check_fits("the input", sequence.size() + std::ssize(feed.tokens));
  check_in_vocabulary(feed.tokens);
  if (limits_.reads_whole_inputs && sequence.size() > 0) {
    fail("an encoder reads its input all at once, not in chunks");
  }
  if (limits_.decoder_start && sequence.size() == 0) {
    if (sequence.source().empty()) {
      fail("an encoder-decoder needs at least one token for its encoder");
    }
    check_fits("the encoder's input", std::ssize(sequence.source()));
    check_in_vocabulary(sequence.source());
  }
}

Engine::Cursor Engine::cut_batch(std::span<const Feed> feeds, Cursor cursor) {
  batch_.clear();
  origins_.clear();
  int64_t room = plan_.max_batch_tokens();
  int64_t source_room = room;
  while (room > 0 && cursor.feed < feeds.size()) {
    const Feed& feed = feeds[cursor.feed];
    const int64_t remaining = std::ssize(feed.tokens) - cursor.offset;
    const int64_t count = std::min(room, remaining);
    const int64_t postponed = remaining - count;
    source_room -= feed.sequence->size() == 0 ? std::ssize(feed.sequence->source()) : 0;
    if (!batch_.empty() && (source_room < 0 || (limits_.reads_whole_inputs && postponed > 0))) {
      break;
    }
    if (count > 0) {
      origins_.push_back(cursor);
      batch_.push_back(feed.sequence->prepare(feed.tokens.subspan(cursor.offset, count)));
      batch_.back().wanted_rows = std::clamp<int64_t>(feed.wanted_rows - postponed, 0, count);
      batch_.back().second_segment = feed.second_segment;
    }
    room -= count;
    cursor =
        postponed > 0 ? Cursor{cursor.feed, cursor.offset + count} : Cursor{cursor.feed + 1, 0};
  }
  return cursor;
}

void Engine::run_batch(std::span<const Feed> feeds, RowReceiver receive) {
  try {
    plan_.run(batch_, [&](int step, int64_t index, std::span<const float> row) {
      const Cursor& origin = origins_[step];
      receive(static_cast<int>(origin.feed), origin.offset + index, row);
    });
  } catch (...) {
    for (const Cursor& origin : origins_) {
      feeds[origin.feed].sequence->abandon_step();
    }
    throw;
  }
  for (size_t step = 0; step < batch_.size(); ++step) {
    feeds[origins_[step].feed].sequence->append(batch_[step].tokens);
  }
}

}  // namespace burro
