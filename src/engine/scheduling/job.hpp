#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/scheduling/answer.hpp"
#include "engine/speculation/draft_model.hpp"
#include "engine/speculation/lookup.hpp"
#include "engine/state/sequence.hpp"

namespace burro {

// A request, from the queue to its end. A paused one is back in the queue, with its answer so far.
struct Job {
  Job(Request given, int64_t arrival, StateStore& store)
      : request(std::move(given)), number(arrival), sequence(store) {}

  // What the model is to have read.
  std::span<const Token> history() const { return answer->history(); }
  int64_t unread() const { return std::ssize(history()) - sequence.size(); }

  // Whether it has begun to answer and is keeping up.
  bool is_streaming() const {
    return has_read_prompt && sequence.size() > 0 && unread() <= max_draft_tokens + 1;
  }

  // The most tokens that can be taken from a cache: the next row has to be computed.
  std::span<const Token> reusable() const { return history().first(answer->next_row()); }

  bool is_batch() const { return request.priority == Priority::batch; }

  bool is_over() const { return result.failure || (answer && answer->stop_reason()); }

  // Calls `work`, and makes what it throws this job's failure alone.
  template <class Work>
  void guard(const Work& work) {
    try {
      work();
    } catch (...) {
      result.failure = result.failure ? result.failure : std::current_exception();
    }
  }

  Request request;
  int64_t number;
  std::optional<Answer> answer;  // from its first turn at the head of the queue
  Sequence sequence;
  std::vector<int64_t> snapshots;  // positions where a model that forgets saves its state

  std::optional<int64_t> cached_tokens;  // when it last looked

  Lookup lookup;
  DraftModel::Session draft_session;
  bool may_use_draft_model = true;

  // Its part in the step: some of the history, then `guesses`.
  int64_t reading = 0;
  std::vector<Token> guesses;
  std::vector<Token> step_tokens;

  GenerationResult result;
  GenerationResult counted;  // as much of it as is in the totals
  std::optional<double> admitted_at;
  int64_t admission = 0;  // counts up, also at the end of a pause
  bool has_read_prompt = false;
};

}  // namespace burro
