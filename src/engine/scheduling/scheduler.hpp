#pragma once

#include <deque>
#include <vector>

#include "engine/scheduling/stepper.hpp"

namespace burro {

// Answers many requests at once. They join and leave at every step, and each gets the tokens that
// it would get alone. When memory is short it evicts, then pauses the latest, and only then
// refuses.
class Scheduler {
 public:
  // The engine outlives it.
  Scheduler(Engine& engine, const Tokenizer& tokenizer, SchedulerOptions options = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Cancels all requests.
  ~Scheduler();

  // From any thread. It takes all of them or none: a bad one fails, and too many throw QueueFull.
  void submit(std::vector<Request> requests);

  // Does one step's work. Returns false once no request is left.
  bool step();

  void finish_all() {
    while (step()) {
    }
  }

  int64_t waiting() const { return queue_.size(); }

 private:
  void check(const Request& request) const;
  void sweep();
  void admit();
  void pause(Job& job);
  void pause_batch_jobs();
  void begin_answer(Job& job);
  void note_admission(Job& job) const;
  void start_flight(const Decision& decision);
  void land_flight();
  int64_t count_flying(bool only_interactive = false) const;
  void make_room();
  void relieve(Job& job);
  std::unique_ptr<Job> withdraw(Job& job);
  void count(Job& job) const;
  void finish(std::unique_ptr<Job> job) const;

  Engine& engine_;
  MemoryLedger& ledger_;
  SchedulerOptions options_;
  AnswerTools tools_;
  StateKeeper keeper_;
  Stepper stepper_;
  JobQueue queue_;
  Jobs running_;                // and not in flight; in the order of admission
  std::deque<Flight> flights_;  // only a pipeline has any between two steps
  int64_t admissions_ = 0;
  bool is_short_of_memory_ = false;  // in this step
};

}  // namespace burro
