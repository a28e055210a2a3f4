#include "backends/cpu/steps/step.hpp"

#include "base/error.hpp"

namespace burro::cpu {

MatrixKernels Machine::matrix_kernels(ValueId weight) const {
  const Weight& constant = graph.constant(weight);
  const MatrixKernels found = kernels.matrix(constant.type());
  if (found.expand == nullptr) {
    fail("tensor {} is {}, which cannot be a weight", constant.name(),
         traits(constant.type()).name);
  }
  return found;
}

BoundNorm::BoundNorm(Machine& machine, const ops::Norm& norm)
    : kernel_(machine.kernels.normalize),
      settings_{
          .kind = norm.kind,
          .epsilon = norm.epsilon,
          .size = norm.size,
          .weight = machine.weights.vector(machine.graph, norm.weight),
          .bias = machine.weights.vector(machine.graph, norm.bias),
      },
      has_row_weights_(norm.weight != no_value && machine.graph.width(norm.weight) > norm.size) {}

void BoundNorm::operator()(const float* input, int64_t width, float* output) const {
  NormSettings stretch = settings_;
  for (int64_t first = 0; first < width; first += stretch.size) {
    kernel_(stretch, input + first, output + first);
    if (has_row_weights_) {
      stretch.weight += stretch.size;
      stretch.bias = advanced(stretch.bias, stretch.size);
    }
  }
}

}  // namespace burro::cpu
