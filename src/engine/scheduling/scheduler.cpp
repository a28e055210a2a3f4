#include "engine/scheduling/scheduler.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/stopwatch.hpp"

namespace burro {
namespace {

bool should_end(Job& job) {
  bool is_cancelled = false;
  job.guard([&] { is_cancelled = job.request.listener->is_cancelled(); });
  return is_cancelled || job.is_over();
}

void refuse_for_memory(Job& job) {
  job.guard([&] {
    fail("the memory budget has no room for a request of {} tokens", job.history().size());
  });
}

}  // namespace

double steady_seconds() {
  static const Stopwatch since_start;
  return since_start.seconds();
}

Scheduler::Scheduler(Engine& engine, const Tokenizer& tokenizer, SchedulerOptions options)
    : engine_(engine),
      ledger_(engine.store().ledger()),
      options_(std::move(options)),
      tools_{tokenizer, engine.vocabulary_size()},
      keeper_(engine, options_),
      stepper_(engine, keeper_, options_),
      queue_(options_.most_waiting) {
  if (!engine.decoder_start()) {
    engine.check_is_decoder("generating");
  }
  options_.most_running = std::min(options_.most_running, engine.batch_tokens());
  running_.reserve(options_.most_running);  // so that no job is lost on its way there
}

Scheduler::~Scheduler() {
  while (!flights_.empty()) {
    land_flight();
  }
  while (!running_.empty()) {
    finish(withdraw(*running_.back()));
  }
  for (const Job* job : queue_.in_fair_order(running_)) {
    finish(queue_.take(*job));
  }
}

void Scheduler::submit(std::vector<Request> requests) {
  for (const Request& request : requests) {
    check(request);
  }
  queue_.add(std::move(requests), engine_.store());
}

bool Scheduler::step() {
  try {
    sweep();
    is_short_of_memory_ = false;
    admit();
    const Decision decision = options_.governor();
    if (decision.frees_spare_memory) {
      ledger_.free_spare_memory();
    }
    if (!running_.empty()) {
      start_flight(decision);
    }
    if (!flights_.empty() && (running_.empty() || std::ssize(flights_) == engine_.plan().depth())) {
      land_flight();
      sweep();
    }
  } catch (const std::bad_alloc&) {
    // They end in the next step, which gives their memory back.
    for (const auto& job : running_) {
      job->result.failure = std::current_exception();
    }
  }
  return !running_.empty() || !flights_.empty() || queue_.size() > 0;
}

// A pipeline gets the jobs in as many groups as it has stages.
void Scheduler::start_flight(const Decision& decision) {
  const int64_t most =
      divide_rounding_up(std::ssize(running_) + count_flying(), engine_.plan().depth());
  stepper_.share_out(running_, decision.longest_step_seconds);
  int64_t taken = 0;
  for (const auto& job : running_) {
    job->reading = job->reading > 0 && ++taken <= most ? job->reading : 0;
  }
  make_room();
  const auto readers = std::stable_partition(running_.begin(), running_.end(),
                                             [](const auto& job) { return job->reading == 0; });
  if (readers == running_.end()) {
    return;
  }
  Flight& flight = flights_.emplace_back();
  try {
    flight.jobs.assign(std::move_iterator(readers), std::move_iterator(running_.end()));
    running_.erase(readers, running_.end());
    stepper_.start(flight, is_short_of_memory_ ? Speculation::none : decision.speculation);
  } catch (...) {
    std::ranges::move(flight.jobs, std::back_inserter(running_));
    flights_.pop_back();
    throw;
  }
}

void Scheduler::land_flight() {
  stepper_.finish(flights_.front());
  for (auto& job : flights_.front().jobs) {
    count(*job);
    running_.push_back(std::move(job));
  }
  flights_.pop_front();
  std::ranges::sort(running_, {}, &Job::admission);
}

int64_t Scheduler::count_flying(bool only_interactive) const {
  int64_t count = 0;
  for (const Flight& flight : flights_) {
    count += std::ssize(flight.jobs);
    count -= only_interactive ? std::ranges::count_if(flight.jobs, &Job::is_batch) : 0;
  }
  return count;
}

void Scheduler::check(const Request& request) const {
  const GenerationSettings& settings = request.settings;
  if (request.prompt.empty()) {
    fail("the prompt is empty, and the model needs at least one token to continue");
  }
  engine_.check_fits("the prompt", std::ssize(request.prompt));
  engine_.check_in_vocabulary(request.prompt);
  for (const auto& [token, bias] : settings.sampling.logit_biases) {
    engine_.check_in_vocabulary({&token, 1});
  }
  if (settings.prompt_alternatives && engine_.decoder_start()) {
    fail("an encoder-decoder gives no log-probabilities for its prompt");
  }
  if (const int64_t named = std::ssize(settings.adapter_scales); named > engine_.adapters()) {
    fail("there is no adapter with id {}: the model has {}; --lora loads one", named - 1,
         engine_.adapters());
  }
  [[maybe_unused]] const StopFilter checks_them(settings.stop_strings);
}

// Ends the jobs that are over or cancelled.
void Scheduler::sweep() {
  for (size_t index = 0; index < running_.size();) {
    if (should_end(*running_[index])) {
      finish(withdraw(*running_[index]));
    } else {
      ++index;
    }
  }
  for (Job* job : queue_.in_fair_order(running_)) {
    if (should_end(*job)) {
      finish(queue_.take(*job));
    }
  }
}

void Scheduler::admit() {
  const std::vector<Job*> waiting = queue_.in_fair_order(running_);
  const bool is_interactive = (!waiting.empty() && !waiting.front()->is_batch()) ||
                              !std::ranges::all_of(running_, &Job::is_batch) ||
                              count_flying(true) > 0;
  if (is_interactive) {
    pause_batch_jobs();
  }
  for (Job* job : waiting) {
    if (std::ssize(running_) + count_flying() >= options_.most_running ||
        (is_interactive && job->is_batch())) {
      return;
    }
    std::optional<StateKeeper::Outcome> outcome;
    job->guard([&] {
      begin_answer(*job);
      outcome = job->is_over() ? std::nullopt : std::optional(keeper_.resume(*job, running_));
    });
    if (outcome == StateKeeper::Outcome::ready) {
      note_admission(*job);
      job->admission = admissions_++;
      running_.push_back(queue_.take(*job));
      ledger_.count_running_requests(1);
    } else if (outcome == StateKeeper::Outcome::awaits_memory) {
      if (ledger_.running_requests() > 0) {
        is_short_of_memory_ = true;
        return;  // so that smaller ones cannot pass it for ever
      }
      refuse_for_memory(*job);
    }
  }
}

void Scheduler::pause(Job& job) {
  ++job.result.pauses;
  queue_.put_back(withdraw(job));
}

void Scheduler::pause_batch_jobs() {
  for (size_t left = running_.size(); left > 0; --left) {
    if (running_[left - 1]->is_batch()) {
      pause(*running_[left - 1]);
    }
  }
}

void Scheduler::begin_answer(Job& job) {
  if (job.answer) {
    return;
  }
  const std::optional<Token> start = engine_.decoder_start();
  job.request.starts_text = job.request.starts_text || start.has_value();
  job.answer.emplace(job.request,
                     start ? std::span(&*start, 1) : std::span(std::as_const(job.request.prompt)),
                     std::max(engine_.context(), std::ssize(job.request.prompt)), tools_);
}

void Scheduler::note_admission(Job& job) const {
  if (!job.admitted_at) {
    job.admitted_at = options_.clock();
    job.result.reused_tokens = std::min(job.sequence.size(), job.answer->prompt_length());
    job.guard([&] {
      job.request.listener->on_prompt_progress(job.result.reused_tokens,
                                               job.answer->prompt_length());
    });
  }
}

// The earliest are served first, at the cost of the latest.
void Scheduler::make_room() {
  for (size_t index = 0; index < running_.size();) {
    Job& job = *running_[index];
    if (job.reading == 0 || job.sequence.make_room(job.reading)) {
      ++index;
    } else {
      relieve(*running_.back());
    }
  }
}

void Scheduler::relieve(Job& job) {
  is_short_of_memory_ = true;
  if (options_.draft_engine != nullptr && std::exchange(job.may_use_draft_model, false)) {
    stepper_.retire(job);
  } else if (ledger_.running_requests() > 1) {
    pause(job);
  } else {
    refuse_for_memory(job);
    finish(withdraw(job));
  }
}

std::unique_ptr<Job> Scheduler::withdraw(Job& job) {
  job.guard([&] {
    keeper_.keep(job);
    stepper_.retire(job);
  });
  ledger_.count_running_requests(-1);
  return take_from(running_, job);
}

void Scheduler::count(Job& job) const {
  GenerationResult& result = job.result;
  result.generated_tokens = job.answer ? job.answer->generated() : 0;
  const GenerationResult counted = std::exchange(job.counted, result);
  if (SchedulerTotals* totals = options_.totals) {
    totals->reused_tokens += result.reused_tokens - counted.reused_tokens;
    totals->computed_tokens += result.computed_tokens - counted.computed_tokens;
    totals->generated_tokens += result.generated_tokens - counted.generated_tokens;
    totals->drafted_tokens += result.drafted_tokens - counted.drafted_tokens;
    totals->accepted_tokens += result.accepted_tokens - counted.accepted_tokens;
    totals->prompt_seconds += result.prompt_seconds - counted.prompt_seconds;
    totals->decode_seconds += result.decode_seconds - counted.decode_seconds;
  }
}

void Scheduler::finish(std::unique_ptr<Job> job) const {
  GenerationResult& result = job->result;
  if (job->answer && !result.failure) {
    job->guard([&] { job->answer->flush(); });
    result.reason = job->answer->stop_reason().value_or(StopReason::cancelled);
    result.stop_string = job->answer->stop_string();
  }
  result.reason = result.failure ? StopReason::failed : result.reason;
  const double seconds = job->admitted_at ? options_.clock() - *job->admitted_at : 0;
  result.prompt_seconds = job->has_read_prompt ? result.prompt_seconds : seconds;
  result.decode_seconds = seconds - result.prompt_seconds;
  count(*job);
  if (options_.totals != nullptr) {
    ++options_.totals->finished_requests;
  }
  job->request.listener->on_finish(result);
}

}  // namespace burro
