#include "backends/cpu/steps/linear_parts.hpp"

namespace burro::cpu {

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
