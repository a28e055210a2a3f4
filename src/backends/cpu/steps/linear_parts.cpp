#include "backends/cpu/steps/linear_parts.hpp"

#include <algorithm>
#include <cmath>

namespace burro::cpu {

BoundInput::BoundInput(Machine& machine, const ops::Linear& op)
    : workspace_(machine.workspace),
      buffer_(machine.workspace.buffer(op.input)),
      threshold_(op.threshold) {
  if (op.norm) {
    norm_.emplace(machine, *op.norm);
  }
  machine.workspace.need_thread_scratch(buffer_.stride);
}

const float* BoundInput::row(int64_t index, int thread) const {
  const float* row = buffer_.row(index);
  auto* changed = workspace_.thread_scratch<float>(thread);
  if (norm_) {
    (*norm_)(row, buffer_.width, changed);
    row = changed;
  }
  if (threshold_ > 0) {
    std::transform(row, row + buffer_.width, changed,
                   [threshold = threshold_](float x) { return std::abs(x) < threshold ? 0 : x; });
    row = changed;
  }
  return row;
}

BoundEpilogue::BoundEpilogue(Machine& machine, const ops::Projection& projection, ValueId output)
    : bias_(machine.weights.vector(machine.graph, projection.bias)),
      activation_(projection.activation),
      up_bias_(machine.weights.vector(machine.graph, projection.up_bias)),
      residual_(machine.workspace.buffer(projection.residual)),
      output_(machine.workspace.buffer(output)) {}

Epilogue BoundEpilogue::from_row(int64_t row) const {
  return {.bias = bias_,
          .activation = activation_,
          .up_bias = up_bias_,
          .residual = residual_.row(row),
          .output = output_.row(row),
          .stride = output_.float_stride()};
}

}  // namespace burro::cpu
