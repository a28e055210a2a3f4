#pragma once

#include <cstdint>
#include <optional>

#include "toolchain/texts.hpp"
#include "toolchain/workshop.hpp"

// What a job cost in quality, and what it won.
namespace burro {

// A model, perhaps with adapters in its graph.
struct Candidate {
  explicit Candidate(const GgufModel& whole)
      : model(whole), graph(whole.description().graph), bytes(whole.bytes()) {}

  const GgufModel& model;
  Graph graph;
  int64_t bytes;
};

// What could not be measured is left out: speed where the weights do not fit the memory, and all
// but the size for a model that does not continue text.
struct Figures {
  int64_t bytes = 0;
  std::optional<double> prefill_rate;
  std::optional<double> decode_rate;
  std::optional<double> perplexity;
  std::optional<double> kl;  // from the reference
  std::optional<double> top1;
};

struct Report {
  Figures before;
  Figures after;
  int64_t scored_tokens = 0;
  bool is_on_own_text = false;
};

// Without `texts`, the model writes some. The reference is `teacher`, or if that is null `before`.
Report compare(const Workshop& workshop, const Candidate& before, const Candidate& after,
               const Candidate* teacher, ScoredTexts texts);

}  // namespace burro
