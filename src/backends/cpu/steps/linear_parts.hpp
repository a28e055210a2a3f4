#pragma once

#include "backends/cpu/steps/step.hpp"

// What comes after the products of ops::Linear, however they are made.
namespace burro::cpu {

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

// For one that is marked sparse, and whose weight can_skip_columns.
StepPointer make_sparse_step(Machine& machine, const Node& node, const ops::Linear& op);

}  // namespace burro::cpu
