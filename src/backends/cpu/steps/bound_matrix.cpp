#include "backends/cpu/steps/bound_matrix.hpp"

#include <fmt/core.h>

namespace burro::cpu {
namespace {

ProductKernel kernel_for(const Machine& machine, ValueId weight) {
  const MatrixKernels kernels = machine.matrix_kernels(weight);
  return machine.precise ? kernels.precise : kernels.fast;
}

}  // namespace

BoundMatrix::BoundMatrix(Machine& machine, ValueId weight, ValueId up_weight)
    : machine_(&machine),
      kernel_(kernel_for(machine, weight)),
      packed_(&machine.weights.matrix(machine.graph, weight, up_weight)) {
  constexpr int64_t sum_bytes = bundle_panels * most_group_tokens * panel_rows * sizeof(float);
  machine.workspace.need_thread_scratch(product_scratch_bytes + sum_bytes);
}

PreparedInputs BoundMatrix::place_inputs(int64_t offset, int64_t capacity) const {
  const auto inputs = PreparedInputs::place(kernel_, packed_->columns(), offset, capacity);
  machine_->workspace.need_shared_scratch(inputs.end);
  return inputs;
}

const float* BoundMatrix::multiply(const Task& task) const {
  std::byte* scratch = machine_->workspace.thread_scratch(task.thread);
  auto* sums = reinterpret_cast<float*>(scratch + product_scratch_bytes);
  kernel_.multiply({
      .panels = packed_->bundle(task.bundle, task.expert),
      .panel_stride = packed_->stream_stride(),
      .columns = packed_->columns(),
      .inputs = task.inputs.token(machine_->workspace, task.first_token),
      .input_stride = task.inputs.stride,
      .token_count = static_cast<int>(task.token_count),
      .sums = sums,
      .scratch = scratch,
      .tuning = machine_->tuning,
  });
  return sums;
}

void BoundMatrix::multiply_and_finish(const Task& task, const Epilogue& parts) const {
  const float* sums = multiply(task);
  const int streams = packed_->streams_per_part();
  const int64_t panel_sums = task.token_count * panel_rows;
  const float* up_sums = streams < bundle_panels ? sums + streams * panel_sums : nullptr;
  for (int stream = 0; stream < streams; ++stream) {
    const int64_t column = packed_->first_row(task.bundle, stream);
    if (column >= packed_->rows()) {
      return;
    }
    machine_->kernels.finish(for_panel(parts, column, sums + stream * panel_sums,
                                       advanced(up_sums, stream * panel_sums), task.token_count));
  }
}

void BoundMatrix::prefetch(int64_t bundle, int64_t expert) const {
  for (int offset = 0; offset < machine_->tuning.prefetch_bytes; offset += line_bytes) {
    for (int stream = 0; stream < bundle_panels; ++stream) {
      __builtin_prefetch(packed_->bundle(bundle, expert) + stream * packed_->stream_stride() +
                         offset);
    }
  }
}

std::string BoundMatrix::details() const {
  const bool has_up = packed_->streams_per_part() < bundle_panels;
  return fmt::format(" {} {}{}x{}", traits(packed_->type()).name, has_up ? "2x" : "",
                     packed_->rows(), packed_->columns());
}

Work BoundMatrix::work(int64_t tokens, int64_t matrices) const {
  const int64_t rows = packed_->rows() * (bundle_panels / packed_->streams_per_part());
  return {static_cast<double>(matrices * rows * byte_size(packed_->type(), packed_->columns())),
          static_cast<double>(tokens * rows * packed_->columns())};
}

}  // namespace burro::cpu
