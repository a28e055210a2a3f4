#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/cpu/steps/bound_matrix.hpp"

namespace burro::cpu {

// A matrix that lies column by column, with its kernels. Both ways of multiplying give the same
// bits.
class ColumnMatrix {
 public:
  struct Bands {
    int64_t first;
    int64_t count;
  };

  // Its inputs, for `capacity` tokens, lie at the start of the shared scratch.
  ColumnMatrix(Machine& machine, ValueId weight, int64_t capacity);

  const PackedMatrix& packed() const { return *packed_; }
  const PreparedInputs& inputs() const { return inputs_; }
  int64_t bands() const { return layout_.bands; }
  int64_t slices() const { return divide_rounding_up(packed_->columns(), slice_columns); }

  // One token's product with one slice, skipping zeros.
  void multiply_slice(int64_t token, int64_t slice, Bands bands, float* sums, int thread) const;

  // For many tokens, which between them need most columns. `sums` are [panel][token][panel_rows].
  void multiply_as_panels(int64_t first_token, int64_t token_count, Bands bands, float* sums,
                          int thread) const;

  // How much of the thread's scratch the two take. The caller may have the rest.
  static int64_t scratch_bytes();

 private:
  ColumnSlice slice_of(int64_t slice, Bands bands) const;
  const std::byte* input_of(int64_t token, int64_t slice) const;

  Machine* machine_;
  const PackedMatrix* packed_;
  ColumnLayout layout_;
  ProductKernel panel_kernel_;
  ColumnKernels kernels_;
  PreparedInputs inputs_;
};

}  // namespace burro::cpu
