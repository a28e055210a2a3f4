#pragma once

#include <optional>
#include <vector>

#include "engine/scheduling/pace.hpp"
#include "engine/scheduling/state_keeper.hpp"

namespace burro {

// A step from its start to its finish, during which nothing else touches its jobs.
struct Flight {
  Jobs jobs;
  std::vector<SequenceStep> batch;  // one for each
  StepLoad load;
  double started_at = 0;
};

// Makes one step of the running jobs: shares out its tokens, adds drafts, runs it, and hands each
// job its rows.
class Stepper {
 public:
  // All three outlive it.
  Stepper(Engine& engine, StateKeeper& keeper, const SchedulerOptions& options);

  // Sets each job's `reading`. The scheduler then makes room for it.
  void share_out(const Jobs& running, double longest_seconds);

  // Guesses take memory, and so could evict the state of a job that is waiting for some.
  void start(Flight& flight, Speculation speculation);
  void finish(Flight& flight);

  // Lets go of what the draft model holds for the job.
  void retire(Job& job);

 private:
  int64_t chunk_tokens(bool is_anyone_streaming) const;
  void share_chunk(std::vector<Job*>& readers, int64_t tokens) const;
  void guess(Job& job, const StepLoad& load, int64_t most_tokens, Speculation speculation);
  static SequenceStep step_of(Job& job);
  void take_row(Job& job, int64_t index, std::span<const float> logits);
  void settle(Job& job);

  Engine& engine_;
  StateKeeper& keeper_;
  const SchedulerOptions& options_;
  std::optional<DraftModel> draft_model_;
  Pace pace_;
  double longest_seconds_ = 0;  // of this step
};

}  // namespace burro
