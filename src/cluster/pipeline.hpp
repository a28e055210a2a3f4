#pragma once

#include <memory>
#include <vector>

#include "cluster/ring.hpp"
#include "cluster/split.hpp"
#include "graph/backend.hpp"

namespace burro::cluster {

// The back end of rank 0, for the one graph that all ranks agreed on. It has one plan at a time.
class Pipeline final : public Backend {
 public:
  // `own_room` is what this process's ledger holds, and `rooms` what each rank may take.
  Pipeline(std::unique_ptr<Link> link, Backend& local, int64_t own_room,
           std::vector<int64_t> rooms);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // Stops the other ranks.
  ~Pipeline() override;

  // Its state is sized so that what fits this process's ledger fits every rank.
  Footprint measure(Graph graph, const PlanOptions& options) override;
  std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) override;
  std::unique_ptr<TensorPlan> compile_tensors(Graph graph,
                                              const TensorPlanOptions& options) override;

 private:
  Footprint footprint_of(const std::vector<Footprint>& ranks) const;
  std::vector<Footprint> measure_ranks(const Graph& graph, const Cuts& cuts,
                                       const PlanOptions& options) const;

  Ring ring_;
  Backend& local_;
  int64_t own_room_;
  std::vector<int64_t> rooms_;
};

}  // namespace burro::cluster
