#include "cluster/worker.hpp"

#include <optional>
#include <utility>

#include "cluster/split.hpp"
#include "cluster/stage.hpp"
#include "graph/passes/placement.hpp"

namespace burro::cluster {
namespace {

class Worker {
 public:
  Worker(Ring& ring, Backend& backend, const Graph& graph)
      : ring_(ring), backend_(backend), graph_(graph) {}

  // Returns false after the last.
  bool take_message() {
    Bytes bytes = ring_.receive();
    MessageReader message(bytes);
    if (message.kind() == Kind::work) {
      ring_.send(work(message));
    } else if (message.kind() == Kind::load) {
      load(message, std::move(bytes));
    } else {
      stage_.reset();
      ring_.send(std::move(bytes));
    }
    return message.kind() != Kind::stop;
  }

 private:
  // The order goes on first, so that all ranks load at once. Work that follows waits its turn.
  void load(MessageReader& message, Bytes bytes) {
    const auto cuts = message.get_list<Cuts>();
    const PlanOptions options = message.get<StageOptions>().plan_options();
    ring_.send(std::move(bytes));
    stage_.emplace(backend_, graph_, cuts.at(ring_.rank()), cuts.at(ring_.rank() + 1), options);
  }

  Bytes work(MessageReader& message) {
    const ReceivedWork received(message);
    for (const StateChange& change : received.changes) {
      stage_.value().apply(change);
    }
    MessageWriter onward(Kind::work);
    write_work(onward, received.changes, received.batch);
    stage_.value().run(received.batch, &message, &onward, ignore_rows);
    return onward.take();
  }

  Ring& ring_;
  Backend& backend_;
  const Graph& graph_;
  std::optional<Stage> stage_;
};

}  // namespace

void work_for(Ring& ring, Backend& backend, Graph graph) {
  arrange(graph);
  try {
    for (Worker worker(ring, backend, graph); worker.take_message();) {
    }
  } catch (const std::exception& error) {
    ring.fail_all(fmt::format("rank {} of the pipeline failed: {}", ring.rank(), error.what()));
    throw;
  }
}

}  // namespace burro::cluster
