#include "engine/scheduling/stepper.hpp"

#include <algorithm>

namespace burro {
namespace {

// With nobody waiting, a chunk is large enough for the kernels to be near their best.
constexpr int64_t fewest_quiet_chunk_tokens = 64;

// After a wrong guess, a recurrent model reads the right ones again.
constexpr double recurrent_row_factor = 2;

// A draft model is taken to read a prompt this much faster than the main one.
constexpr int64_t draft_speed_factor = 2;

StepLoad load_of(const Jobs& running) {
  StepLoad load;
  for (const auto& job : running) {
    if (job->is_streaming()) {
      ++load.streams;
      load.extra_rows += job->reading - 1 + std::ssize(job->guesses);
    } else {
      load.prompt_tokens += job->reading;
    }
  }
  return load;
}

}  // namespace

Stepper::Stepper(Engine& engine, StateKeeper& keeper, const SchedulerOptions& options)
    : engine_(engine), keeper_(keeper), options_(options) {
  if (options.draft_engine != nullptr) {
    draft_model_.emplace(*options.draft_engine, engine.vocabulary_size(), options.cache_bytes,
                         options.clock);
  }
}

void Stepper::share_out(const Jobs& running, double longest_seconds) {
  longest_seconds_ = longest_seconds;
  const int64_t even_share = engine_.batch_tokens() / std::ssize(running);
  int64_t room = engine_.batch_tokens();
  std::vector<Job*> readers;
  for (const auto& job : running) {
    job->guesses.clear();
    job->reading = job->is_streaming() ? std::min(job->unread(), even_share) : 0;
    room -= job->reading;
    if (!job->is_streaming()) {
      readers.push_back(job.get());
    }
  }
  if (!readers.empty()) {
    share_chunk(readers, std::min(room, chunk_tokens(readers.size() < running.size())));
  }
}

int64_t Stepper::chunk_tokens(bool is_anyone_streaming) const {
  if (is_anyone_streaming) {
    return std::max(pace_.tokens_in(options_.streaming_step_seconds), options_.fewest_chunk_tokens);
  }
  const bool is_hurried = longest_seconds_ < options_.quiet_step_seconds;
  return std::max({pace_.tokens_in(std::min(options_.quiet_step_seconds, longest_seconds_)),
                   options_.fewest_chunk_tokens, is_hurried ? 1 : fewest_quiet_chunk_tokens});
}

// Half goes to the earliest, so that it cannot starve, and the rest to the shortest first, so that
// a long prompt does not hold up a short one.
void Stepper::share_chunk(std::vector<Job*>& readers, int64_t tokens) const {
  int64_t source_room = engine_.batch_tokens();
  const auto grant = [&](Job& job, int64_t most) {
    const bool starts = job.sequence.size() == 0 && job.reading == 0;
    const int64_t source = starts ? std::ssize(job.sequence.source()) : 0;
    if (source <= source_room) {
      const int64_t wanted = std::min(job.unread(), keeper_.tokens_to_snapshot(job));
      const int64_t granted = std::min(most, wanted - job.reading);
      source_room -= source;
      job.reading += granted;
      tokens -= granted;
    }
  };
  grant(*readers.front(), divide_rounding_up(tokens, 2));
  std::ranges::stable_sort(readers, {}, &Job::unread);
  for (Job* job : readers) {
    grant(*job, tokens);
  }
}

void Stepper::start(Flight& flight, Speculation speculation) {
  const StepLoad plain = load_of(flight.jobs);
  const int64_t spare_rows =
      engine_.batch_tokens() - plain.streams - plain.extra_rows - plain.prompt_tokens;
  for (const auto& job : flight.jobs) {
    if (speculation != Speculation::none && job->is_streaming() && job->reading == job->unread()) {
      guess(*job, plain, spare_rows / plain.streams, speculation);
    }
    flight.batch.push_back(step_of(*job));
  }
  flight.load = load_of(flight.jobs);
  flight.started_at = options_.clock();
  engine_.plan().start(flight.batch);
}

void Stepper::finish(Flight& flight) {
  try {
    engine_.plan().finish(flight.batch,
                          [&](int step, int64_t index, std::span<const float> logits) {
                            take_row(*flight.jobs[step], index, logits);
                          });
    pace_.record(flight.load, options_.clock() - flight.started_at);
  } catch (...) {
    for (const auto& job : flight.jobs) {
      job->result.failure = std::current_exception();
      job->sequence.keep(job->step_tokens, 0);
    }
    return;
  }
  for (const auto& job : flight.jobs) {
    try {
      settle(*job);
    } catch (...) {
      job->result.failure = std::current_exception();
      job->sequence = engine_.new_sequence();  // its state may be ahead of its tokens
    }
  }
}

void Stepper::retire(Job& job) {
  if (draft_model_) {
    draft_model_->retire(job.draft_session);
  }
}

void Stepper::guess(Job& job, const StepLoad& load, int64_t most_tokens, Speculation speculation) {
  // The last token that the answer has room for is never read.
  most_tokens = std::min({most_tokens, max_draft_tokens, job.answer->room() - 1});
  const std::span<const Token> forced = job.answer->forced();
  std::optional<DraftPrices> prices = pace_.draft_prices(load.streams);
  const bool is_recurrent = engine_.store().sizes().is_recurrent();
  if (!forced.empty()) {
    job.guesses.assign(forced.begin(), forced.begin() + std::min(most_tokens, std::ssize(forced)));
  } else if (prices && !(is_recurrent && job.reading > 1)) {
    prices->row *= is_recurrent ? recurrent_row_factor : 1;
    Draft draft(*prices, most_tokens, job.guesses);
    if (options_.looks_up) {
      job.lookup.propose(job.history(), draft);
    }
    if (job.guesses.empty() && draft_model_ && job.may_use_draft_model &&
        speculation == Speculation::all) {
      const int64_t catch_up = draft_speed_factor * chunk_tokens(true) / load.streams;
      draft_model_->propose(job.draft_session, job.history(),
                            std::max(catch_up, max_draft_tokens + 1), draft);
    }
  }
  if (!job.guesses.empty() && !job.sequence.make_room(job.reading + job.guesses.size(), true)) {
    job.guesses.clear();
    job.sequence.make_room(job.reading);
  }
}

SequenceStep Stepper::step_of(Job& job) {
  const auto unread = job.history().subspan(job.sequence.size(), job.reading);
  job.step_tokens.assign(unread.begin(), unread.end());
  job.step_tokens.insert(job.step_tokens.end(), job.guesses.begin(), job.guesses.end());
  const int64_t end = job.sequence.size() + std::ssize(job.step_tokens);
  SequenceStep step = job.sequence.prepare(job.step_tokens);
  step.wanted_rows = std::max<int64_t>(0, end - job.answer->next_row());
  return step;
}

// A row counts only if all the tokens that it follows have turned out to be the answer's own.
void Stepper::take_row(Job& job, int64_t index, std::span<const float> logits) {
  const int64_t start = job.sequence.size();
  if (job.is_over() || start + index != job.answer->next_row() ||
      common_length(job.step_tokens, job.history().subspan(start)) <= index) {
    return;
  }
  if (!job.has_read_prompt && start + index + 1 >= job.answer->prompt_length()) {
    job.has_read_prompt = true;
    job.result.prompt_seconds = options_.clock() - *job.admitted_at;
  }
  job.guard([&] { job.answer->take_row(logits); });
}

void Stepper::settle(Job& job) {
  const int64_t start = job.sequence.size();
  const int64_t right = common_length(job.step_tokens, job.history().subspan(start));
  job.sequence.keep(job.step_tokens, right);
  job.result.drafted_tokens += std::ssize(job.guesses);
  job.result.accepted_tokens += right - job.reading;
  if (const int64_t total = job.answer->prompt_length(); start < total) {
    const int64_t done = std::min(total, job.sequence.size());
    job.result.computed_tokens += done - start;
    keeper_.note_progress(job, start);
    job.guard([&] { job.request.listener->on_prompt_progress(done, total); });
  }
}

}  // namespace burro
