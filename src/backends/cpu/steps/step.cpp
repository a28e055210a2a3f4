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

NormSettings Machine::norm_settings(const ops::Norm& norm) {
  return {
      .kind = norm.kind,
      .epsilon = norm.epsilon,
      .size = graph.width(norm.weight),
      .weight = weights.vector(graph, norm.weight),
      .bias = weights.vector(graph, norm.bias),
  };
}

}  // namespace burro::cpu
