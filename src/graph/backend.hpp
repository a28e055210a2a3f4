#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "graph/graph.hpp"
#include "graph/plan.hpp"

namespace burro {

// Weights that stay in a disposable file, in the back end's own layout. Processes share them, and
// they need not all be in memory at once.
struct MappedWeights {
  // Written if it is missing, out of date or damaged. Without it, weights are repacked as needed.
  std::optional<std::filesystem::path> file;

  // Any text that changes when the weights do.
  std::string source;

  // How much of them may be in memory.
  int64_t resident_bytes = INT64_MAX;

  // Whether the system's file cache has room for the rest. If not, it has to be told what may go,
  // or it drops what is about to be used.
  bool fits_file_cache = true;
};

struct PlanOptions {
  // Keeps activations and attention state in float32.
  bool precise = false;

  // Of attention state that is not precise.
  CacheType cache_type = CacheType::f16;

  int64_t max_batch_tokens = 512;

  // The capacity for each kind of state that the graph has.
  int64_t page_count = 0;
  int64_t window_page_count = page_count;
  int64_t slot_count = 1;

  // For a device with memory of its own: the longest sequence, and whether weights must give way to
  // it.
  int64_t context = 4096;
  bool insists_on_context = false;

  std::optional<MappedWeights> mapped;
};

// The memory that a plan takes.
struct Footprint {
  int64_t weight_bytes = 0;
  int64_t shared_weight_bytes = 0;  // of those, what every token reads: all but the experts
  int64_t largest_step_bytes = 0;   // of those, the most that must be in memory at once
  int64_t scratch_bytes = 0;
  StateSizes state;
};

class TensorPlan;
struct TensorPlanOptions;

class Backend {
 public:
  virtual ~Backend() = default;

  // Reads no matrix. The capacities and `mapped` make no difference.
  virtual Footprint measure(Graph graph, const PlanOptions& options) = 0;

  // The back end outlives its plans.
  virtual std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) = 0;

  // For a graph of the generic tier. Plans that live at once share the matrices they both use.
  virtual std::unique_ptr<TensorPlan> compile_tensors(Graph graph,
                                                      const TensorPlanOptions& options) = 0;
};

}  // namespace burro
