#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cpu/steps/linear_parts.hpp"

namespace burro::cpu {

// Tokens in the form that one product kernel reads, in the shared scratch.
struct PreparedInputs {
  decltype(ProductKernel::prepare) prepare;
  int64_t offset;
  int64_t stride;
  int64_t end;

  // For `capacity` tokens, from `offset` on.
  static PreparedInputs place(const ProductKernel& kernel, int64_t columns, int64_t offset,
                              int64_t capacity) {
    const int64_t stride = padded_stride(kernel.input_bytes(columns));
    return {kernel.prepare, offset, stride, offset + capacity * stride};
  }

  std::byte* token(const Workspace& workspace, int64_t index) const {
    return workspace.shared_scratch() + offset + index * stride;
  }
};

// A packed matrix with its kernel.
class BoundMatrix {
 public:
  BoundMatrix(Machine& machine, ValueId weight, ValueId up_weight = no_value);

  const PackedMatrix& packed() const { return *packed_; }

  bool reads(const PreparedInputs& inputs) const { return inputs.prepare == kernel_.prepare; }

  // Claims room for `capacity` tokens in the shared scratch, from `offset` on.
  PreparedInputs place_inputs(int64_t offset, int64_t capacity) const;

  struct Task {
    const PreparedInputs& inputs;
    int64_t first_token;
    int64_t token_count;  // at most most_group_tokens
    int64_t bundle;
    int64_t expert;
    int thread;
  };

  // Returns the sums, as in Product. They last until the thread's next product.
  const float* multiply(const Task& task) const;

  // Multiplies and applies `parts`, whose pointers are those of the first token's first column.
  void multiply_and_finish(const Task& task, const Epilogue& parts) const;

  // Starts to fetch a bundle that does not follow the one just read.
  void prefetch(int64_t bundle, int64_t expert) const;

  // " Q4_K 2x8192x2048" for a gate with its up matrix.
  std::string details() const;

  // Of `tokens` products in all, with `matrices` different ones of the stack.
  Work work(int64_t tokens, int64_t matrices = 1) const;

 private:
  Machine* machine_;
  ProductKernel kernel_;
  const PackedMatrix* packed_;
};

}  // namespace burro::cpu
