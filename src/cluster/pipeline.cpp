#include "cluster/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "base/log.hpp"
#include "base/units.hpp"
#include "cluster/pieces.hpp"
#include "cluster/stage.hpp"
#include "graph/generic/plan.hpp"
#include "graph/passes/placement.hpp"

namespace burro::cluster {
namespace {

// Sends a message that holds nothing to work on, and waits for it to have passed all ranks.
void pass_round(Ring& ring, MessageWriter message) {
  ring.send(message.take());
  ring.receive();
}

// A lost rank has already been reported, to every request that it ended.
void pass_round_if_possible(Ring& ring, Kind kind) {
  try {
    pass_round(ring, MessageWriter(kind));
  } catch (const Error& error) {
    log::debug("pipeline: {}", error.what());
  }
}

class PipelinePlan final : public Plan {
 public:
  PipelinePlan(Ring& ring, Backend& local, const Graph& graph, const Cuts& cuts,
               const PlanOptions& options, const StateSizes& sizes)
      : ring_(ring),
        options_(options),
        sizes_(sizes),
        growth_(prompt_work(graph, cuts[1], cuts[2]) /
                std::max(prompt_work(graph, 0, cuts[1]), 1.0)),
        front_(local, graph, 0, cuts[1], options),
        head_(local, graph, cuts.back(), graph.nodes.size(), options) {}
  PipelinePlan(const PipelinePlan&) = delete;
  PipelinePlan& operator=(const PipelinePlan&) = delete;
  ~PipelinePlan() override { pass_round_if_possible(ring_, Kind::unload); }

  int64_t max_batch_tokens() const override { return options_.max_batch_tokens; }
  StateSizes state_sizes() const override { return sizes_; }
  int depth() const override { return ring_.size(); }

  int64_t capacity(StateKind kind) const override {
    const std::array counts{options_.page_count, options_.window_page_count, options_.slot_count};
    const bool exists = kind == StateKind::page || sizes_.bytes(kind) > 0;
    return exists ? counts[static_cast<size_t>(kind)] : 0;
  }

  std::span<std::byte> memory(StateKind /*kind*/, StateId /*id*/) override {
    fail("the state of a pipeline cannot be saved");
  }

  void copy(StateKind kind, StateId source, StateId target) override {
    change({kind, source, target});
  }
  void release(StateKind kind, StateId id) override { change({kind, no_state, id}); }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    start(batch);
    finish(batch, receive);
  }

  void start(std::span<const SequenceStep> batch) override {
    Flight& flight = flights_.emplace_back();
    try {
      for (Piece& piece : cut_into_pieces(batch, growth_)) {
        MessageWriter message(Kind::work);
        write_work(message, changes_, piece.steps);
        front_.run(piece.steps, nullptr, &message, ignore_rows);
        ring_.send(message.take());
        changes_.clear();
        flight.pieces.push_back(std::move(piece));
      }
    } catch (...) {
      flight.failure = std::current_exception();
    }
  }

  // Every piece that was sent is taken back, whatever fails.
  void finish(std::span<const SequenceStep> /*batch*/, RowReceiver receive) override {
    Flight flight = std::move(flights_.front());
    flights_.pop_front();
    for (const Piece& piece : flight.pieces) {
      const Bytes bytes = ring_.receive();
      try {
        if (!flight.failure) {
          run_head(piece, bytes, receive);
        }
      } catch (...) {
        flight.failure = std::current_exception();
      }
    }
    if (flight.failure) {
      std::rethrow_exception(flight.failure);
    }
  }

  // Of rank 0 alone.
  Profile profile(FunctionRef<void()> runs) override {
    Profile of_head;
    Profile all = front_.plan().profile([&] { of_head = head_.plan().profile(runs); });
    all.insert(all.end(), of_head.begin(), of_head.end());
    return all;
  }

 private:
  struct Flight {
    std::vector<Piece> pieces;
    std::exception_ptr failure;
  };

  void change(const StateChange& change) {
    front_.apply(change);
    changes_.push_back(change);
  }

  void run_head(const Piece& piece, const Bytes& bytes, RowReceiver receive) {
    MessageReader message(bytes);
    const ReceivedWork skipped(message);
    head_.run(piece.steps, &message, nullptr,
              [&](int step, int64_t index, std::span<const float> row) {
                receive(piece.origins[step].sequence, piece.origins[step].offset + index, row);
              });
  }

  Ring& ring_;
  PlanOptions options_;
  StateSizes sizes_;
  double growth_;
  Stage front_;
  Stage head_;
  std::vector<StateChange> changes_;  // that the other ranks have yet to make
  std::deque<Flight> flights_;
};

int64_t fixed_bytes_of(const Footprint& footprint) {
  return footprint.weight_bytes + footprint.scratch_bytes;
}

}  // namespace

Pipeline::Pipeline(std::unique_ptr<Link> link, Backend& local, int64_t own_room,
                   std::vector<int64_t> rooms)
    : ring_(std::move(link)), local_(local), own_room_(own_room), rooms_(std::move(rooms)) {}

Pipeline::~Pipeline() {
  pass_round_if_possible(ring_, Kind::stop);
}

Footprint Pipeline::measure(Graph graph, const PlanOptions& options) {
  arrange(graph);
  return footprint_of(measure_ranks(graph, choose_cuts(graph, rooms_), options));
}

// Each piece of state is priced so that rank 0's room runs out when any rank's would.
Footprint Pipeline::footprint_of(const std::vector<Footprint>& ranks) const {
  Footprint own = ranks.front();
  own.largest_step_bytes = own.weight_bytes;  // it cannot be paged
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    const int64_t left = rooms_[rank] - fixed_bytes_of(ranks[rank]);
    if (left <= 0) {
      fail("rank {} needs {} for its stage and has {}; add a rank, or raise --memory", rank,
           format_bytes(fixed_bytes_of(ranks[rank])), format_bytes(rooms_[rank]));
    }
    const double scale = static_cast<double>(own_room_ - fixed_bytes_of(own)) / left;
    for (size_t kind = 0; kind < state_kinds; ++kind) {
      const double bytes = std::ceil(scale * ranks[rank].state.piece_bytes[kind]);
      own.state.piece_bytes[kind] = std::max<int64_t>(own.state.piece_bytes[kind], bytes);
    }
  }
  return own;
}

std::unique_ptr<Plan> Pipeline::compile(Graph graph, const PlanOptions& options) {
  if (options.mapped) {
    fail("a pipeline keeps its weights in memory; add a rank, or raise --memory");
  }
  arrange(graph);
  const Cuts cuts = choose_cuts(graph, rooms_);
  MessageWriter order(Kind::load);
  order.put_list(cuts);
  order.put(StageOptions(options));
  pass_round(ring_, std::move(order));
  const Footprint footprint = footprint_of(measure_ranks(graph, cuts, options));
  auto plan = std::make_unique<PipelinePlan>(ring_, local_, graph, cuts, options, footprint.state);
  // An empty batch comes back once every rank has loaded.
  MessageWriter nothing(Kind::work);
  write_work(nothing, {}, {});
  pass_round(ring_, std::move(nothing));
  return plan;
}

std::unique_ptr<TensorPlan> Pipeline::compile_tensors(Graph graph,
                                                      const TensorPlanOptions& options) {
  return local_.compile_tensors(std::move(graph), options);
}

std::vector<Footprint> Pipeline::measure_ranks(const Graph& graph, const Cuts& cuts,
                                               const PlanOptions& options) const {
  const auto measure_stage = [&](size_t begin, size_t end) {
    return local_.measure(stage_of(graph, begin, end, nullptr, nullptr), options);
  };
  std::vector<Footprint> ranks;
  for (size_t rank = 0; rank < rooms_.size(); ++rank) {
    ranks.push_back(measure_stage(cuts[rank], cuts[rank + 1]));
  }
  const Footprint head = measure_stage(cuts.back(), graph.nodes.size());
  ranks.front().weight_bytes += head.weight_bytes;
  ranks.front().scratch_bytes += head.scratch_bytes;
  return ranks;
}

}  // namespace burro::cluster
