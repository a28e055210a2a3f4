#pragma once

#include <optional>

#include "backends/cpu/steps/step.hpp"

// What comes before and after the products of ops::Linear, however they are made.
namespace burro::cpu {

class BoundInput {
 public:
  BoundInput(Machine& machine, const ops::Linear& op);

  const Buffer& buffer() const { return buffer_; }

  // After the norm and the threshold. It may lie in the thread's scratch.
  const float* row(int64_t index, int thread) const;

 private:
  const Workspace& workspace_;
  Buffer buffer_;
  std::optional<BoundNorm> norm_;
  float threshold_;
};

class BoundEpilogue {
 public:
  BoundEpilogue(Machine& machine, const ops::Projection& projection, ValueId output);

  // Still without sums. Its pointers are those of the row's first column.
  Epilogue from_row(int64_t row) const;

 private:
  const float* bias_;
  Activation activation_;
  const float* up_bias_;
  Buffer residual_;
  Buffer output_;
};

// Completes `parts` for the panel whose first output is `column`.
inline Epilogue for_panel(Epilogue parts, int64_t column, const float* sums, const float* up_sums,
                          int64_t tokens) {
  parts.sums = sums;
  parts.up_sums = up_sums;
  parts.bias = advanced(parts.bias, column);
  parts.up_bias = advanced(parts.up_bias, column);
  parts.residual = advanced(parts.residual, column);
  parts.output += column;
  parts.token_count = static_cast<int>(tokens);
  return parts;
}

// For one whose weights all can_skip_columns.
StepPointer make_sparse_step(Machine& machine, const Node& node, const ops::Linear& op);

}  // namespace burro::cpu
