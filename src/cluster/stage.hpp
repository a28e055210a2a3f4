#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "cluster/message.hpp"
#include "graph/backend.hpp"
#include "graph/handover.hpp"

// What all ranks share: a part of the graph between two messages, and the form of those.
namespace burro::cluster {

// What the engine did to state between two runs.
struct StateChange {
  StateKind kind;
  StateId source;  // no_state if the target was released
  StateId target;
};

// The part of PlanOptions that travels.
struct StageOptions {
  explicit StageOptions(const PlanOptions& options = {});
  PlanOptions plan_options() const;

  int64_t precise;
  int64_t cache_type;
  std::array<int64_t, 4> counts;
  int64_t context;
};

// A work message holds changes to state, a batch, and then the values that cross the cut.
void write_work(MessageWriter& message, std::span<const StateChange> changes,
                std::span<const SequenceStep> batch);

struct ReceivedWork {
  explicit ReceivedWork(MessageReader& message);

  std::vector<StateChange> changes;
  std::vector<SequenceStep> batch;

 private:
  std::deque<std::vector<int32_t>> lists_;
  std::deque<std::vector<float>> scales_;
};

class Stage {
 public:
  // For the nodes from `begin` to `end` of an arranged graph.
  Stage(Backend& backend, const Graph& graph, size_t begin, size_t end, const PlanOptions& options);

  Plan& plan() const { return *plan_; }

  void apply(const StateChange& change) const;

  // Takes the values that come in from `source`, and adds those that go on to `sink`. Either is
  // null at an end of the graph.
  void run(std::span<const SequenceStep> batch, MessageReader* source, MessageWriter* sink,
           RowReceiver receive);

 private:
  struct Crossing final : Partner {
    void exchange(std::span<const HostRows> inputs, std::span<const HostRows> outputs,
                  int64_t first_row) override;

    MessageReader* source = nullptr;
    MessageWriter* sink = nullptr;
  };

  Crossing crossing_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace burro::cluster
