#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "graph/plan.hpp"

namespace burro::cpu {

// Which token one row of a ragged value belongs to.
struct BatchRow {
  const SequenceStep* step;
  int sequence;
  int32_t index;      // in the step's tokens
  int32_t position;   // in the sequence
  int32_t token_row;  // on the token axis
};

// The rows of the run in progress, on both ragged axes.
class Batch {
 public:
  explicit Batch(int64_t max_tokens);

  // Checks the steps against the plan's limits. Allocates nothing.
  void assign(std::span<const SequenceStep> steps, int64_t page_count);

  std::span<const BatchRow> rows(int64_t axis) const {
    return axis == wanted_axis ? wanted_ : tokens_;
  }

 private:
  void check(const SequenceStep& step, int64_t page_count) const;

  int64_t max_tokens_;
  std::vector<BatchRow> tokens_;
  std::vector<BatchRow> wanted_;
};

}  // namespace burro::cpu
