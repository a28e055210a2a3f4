#include "engine/governor/governed_backend.hpp"

#include <algorithm>
#include <utility>

#include "base/stopwatch.hpp"
#include "engine/governor/bus_search.hpp"
#include "graph/forwarding_plan.hpp"
#include "graph/generic/plan.hpp"

namespace burro {
namespace {

using Clock = Governor::Clock;

Clock::duration duration_of(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

// Follows one decision for as long as it lives.
class GovernedStep {
 public:
  GovernedStep(const Controls& controls, const Workload& workload)
      : governor_(controls.governor),
        decision_(governor_.begin_step(workload)),
        placement_(controls.follow(decision_)) {}
  GovernedStep(const GovernedStep&) = delete;
  GovernedStep& operator=(const GovernedStep&) = delete;
  ~GovernedStep() { governor_.end_step(); }

  const Decision& decision() const { return decision_; }

  // Returns how long the work took, without the rest that follows it.
  double run(FunctionRef<void()> work) const {
    const Stopwatch stopwatch;
    work();
    const double seconds = stopwatch.seconds();
    if (decision_.duty < 1) {
      governor_.rest_until(Clock::now() + duration_of(seconds / decision_.duty - seconds));
    }
    return seconds;
  }

 private:
  Governor& governor_;
  Decision decision_;
  ThreadPlacement placement_;
};

bool is_decoding(const SequenceStep& step) {
  return step.start > 0 && step.tokens.size() == 1 && step.wanted_rows == 1;
}

class GovernedPlan final : public ForwardingPlan {
 public:
  GovernedPlan(std::unique_ptr<Plan> plan, const Controls& controls)
      : ForwardingPlan(std::move(plan)),
        controls_(controls),
        search_(controls.governor.capacity().decode_threads) {}

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    const GovernedStep step(controls_, {search_.threads()});
    const Decision& decision = step.decision();
    const bool only_decodes = std::ranges::all_of(batch, is_decoding);
    if (decision.max_token_rate && only_decodes) {
      keep_to_rate(*decision.max_token_rate);
    } else {
      last_token_at_ = Clock::now();
    }
    const double seconds = step.run([&] { inner().run(batch, receive); });
    if (only_decodes && batch.size() == 1 && decision.mode == PowerMode::balanced) {
      search_.record(decision.decode_threads, batch.front().start, seconds);
    }
  }

 private:
  // By deadlines, so that waking late does not add up.
  void keep_to_rate(double tokens_per_second) {
    const Clock::time_point due =
        std::max(last_token_at_ + duration_of(1 / tokens_per_second), Clock::now());
    controls_.governor.rest_until(due);
    last_token_at_ = std::min(due, Clock::now());
  }

  const Controls& controls_;
  BusSearch search_;
  Clock::time_point last_token_at_;
};

class GovernedTensorPlan final : public TensorPlan {
 public:
  GovernedTensorPlan(std::unique_ptr<TensorPlan> plan, const Controls& controls)
      : plan_(std::move(plan)), controls_(controls) {}

  const Elements& input(size_t index) override { return plan_->input(index); }
  std::span<const ArrayView> outputs() const override { return plan_->outputs(); }
  int64_t scratch_bytes() const override { return plan_->scratch_bytes(); }

  void run() override {
    GovernedStep(controls_, {}).run([this] { plan_->run(); });
  }

 private:
  std::unique_ptr<TensorPlan> plan_;
  const Controls& controls_;
};

class GovernedBackend final : public Backend {
 public:
  GovernedBackend(std::unique_ptr<Backend> backend, const Controls& controls)
      : backend_(std::move(backend)), controls_(controls) {}

  Footprint measure(Graph graph, const PlanOptions& options) override {
    return backend_->measure(std::move(graph), options);
  }

  std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) override {
    return std::make_unique<GovernedPlan>(backend_->compile(std::move(graph), options), controls_);
  }

  std::unique_ptr<TensorPlan> compile_tensors(Graph graph,
                                              const TensorPlanOptions& options) override {
    return std::make_unique<GovernedTensorPlan>(
        backend_->compile_tensors(std::move(graph), options), controls_);
  }

 private:
  std::unique_ptr<Backend> backend_;
  const Controls& controls_;
};

}  // namespace

Placement Controls::follow(const Decision& decision) const {
  const Placement placement{decision.on_efficiency_cores ? efficiency_cpus : std::span<const int>(),
                            decision.speed};
  set_threads(decision.prefill_threads, decision.decode_threads);
  team.set_spinning(decision.spins);
  team.place(placement);
  return placement;
}

std::unique_ptr<Backend> governed(std::unique_ptr<Backend> backend, const Controls& controls) {
  return std::make_unique<GovernedBackend>(std::move(backend), controls);
}

}  // namespace burro
