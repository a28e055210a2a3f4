#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/engine.hpp"
#include "graph/backend.hpp"
#include "models/description.hpp"
#include "platform/thread_team.hpp"

namespace burro {

// What every tool works with.
struct Workshop {
  Backend& backend;
  ThreadTeam& team;
  MemoryLedger& ledger;
  bool precise = false;
};

struct RunShape {
  int64_t tokens;  // of all sequences that are alive at once, and of one step
  int64_t sequences = 1;

  // Weights that do not fit are read again at each use. This bounds those that stay.
  int64_t most_weight_bytes = INT64_MAX;
};

// A graph of a model, compiled within the budget.
class RunningModel {
 public:
  RunningModel(const Workshop& workshop, const ModelDescription& model, const Graph& graph,
               const RunShape& shape);

  // Whether the weights would all stay in memory.
  static bool fits_whole(const Workshop& workshop, const Graph& graph, const RunShape& shape);

  Engine& engine() { return engine_; }

  // Reads each text from an empty context, with its last `wanted_rows` computed in full.
  void read(std::span<const std::vector<Token>> texts, int64_t wanted_rows,
            std::string_view activity);

 private:
  struct Fit {
    PlanOptions options;
    int64_t bytes;
  };

  static Fit fit(const Workshop& workshop, const Graph& graph, const RunShape& shape);
  RunningModel(const Workshop& workshop, const ModelDescription& model, const Graph& graph,
               const Fit& fitted);

  Reservation reservation_;
  std::unique_ptr<Plan> plan_;
  Engine engine_;
};

}  // namespace burro
