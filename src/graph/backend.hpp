#pragma once

#include <cstdint>
#include <memory>

#include "graph/graph.hpp"
#include "graph/plan.hpp"

namespace burro {

struct PlanOptions {
  // Keeps activations and attention state in float32.
  bool precise = false;

  // Of attention state that is not precise: F16, or I8 with a scale for each key and value.
  ElementType cache_type = ElementType::f16;

  int64_t max_batch_tokens = 512;

  // The pages wished for. The plan has fewer if they do not fit in `memory_bytes`.
  int64_t page_count = 0;

  // How many sequences get window pages and slots, each with room to save its state once.
  int64_t sequences = 1;
  // The budget for weights, scratch and state together. Compiling fails if not one page fits.
  int64_t memory_bytes = INT64_MAX;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // The back end outlives its plans.
  virtual std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) = 0;
};

}  // namespace burro
