#include "backends/cpu/steps/column_matrix.hpp"

#include <algorithm>
#include <functional>

#include "backends/cpu/unrounded_kernel.hpp"

namespace burro::cpu {
namespace {

constexpr int64_t widest_panel_bytes = panel_bytes(ElementType::f32, slice_columns) + line_bytes;
constexpr int64_t bundle_bytes = bundle_panels * widest_panel_bytes;
constexpr int64_t band_sum_bytes = most_group_tokens * band_rows * sizeof(float);

}  // namespace

ColumnMatrix::ColumnMatrix(Machine& machine, ValueId weight, int64_t capacity)
    : machine_(&machine),
      packed_(&machine.weights.column_matrix(machine.graph, weight)),
      layout_(column_layout(packed_->type(), packed_->rows(), packed_->columns())),
      panel_kernel_(unrounded_kernel(machine.kernels, packed_->type())),
      kernels_(machine.kernels.columns(packed_->type())),
      inputs_(PreparedInputs::place(panel_kernel_, packed_->columns(), 0, capacity)) {}

int64_t ColumnMatrix::scratch_bytes() {
  return product_scratch_bytes + bundle_bytes + band_sum_bytes;
}

void ColumnMatrix::multiply_slice(int64_t token, int64_t slice, Bands bands, float* sums,
                                  int thread) const {
  kernels_.multiply(slice_of(slice, bands), input_of(token, slice), sums,
                    machine_->workspace.thread_scratch(thread));
}

void ColumnMatrix::multiply_as_panels(int64_t first_token, int64_t token_count, Bands bands,
                                      float* sums, int thread) const {
  std::byte* scratch = machine_->workspace.thread_scratch(thread);
  std::byte* bundle = scratch + product_scratch_bytes;
  auto* slice_sums = reinterpret_cast<float*>(bundle + bundle_bytes);
  const int64_t panel_stride =
      round_up(panel_bytes(packed_->type(), slice_columns), line_bytes) + line_bytes;
  const int64_t band_sums = token_count * band_rows;
  for (int64_t slice = 0; slice < slices(); ++slice) {
    for (int64_t band = 0; band < bands.count; ++band) {
      const ColumnSlice part = slice_of(slice, {bands.first + band, 1});
      float* totals = sums + band * band_sums;
      kernels_.to_panels(part, bundle, panel_stride);
      panel_kernel_.multiply({.panels = bundle,
                              .panel_stride = panel_stride,
                              .columns = part.columns,
                              .inputs = input_of(first_token, slice),
                              .input_stride = inputs_.stride,
                              .token_count = static_cast<int>(token_count),
                              .sums = slice == 0 ? totals : slice_sums,
                              .scratch = scratch,
                              .tuning = machine_->tuning});
      if (slice > 0) {
        std::transform(totals, totals + band_sums, slice_sums, totals, std::plus());
      }
    }
  }
}

ColumnSlice ColumnMatrix::slice_of(int64_t slice, Bands bands) const {
  const int64_t first = slice * slice_columns;
  const int64_t block = first / traits(packed_->type()).block_elements;
  const std::byte* matrix = packed_->memory(0).data();
  return {matrix + block * layout_.scale_bytes,
          matrix + layout_.column_at(first),
          layout_,
          std::min<int64_t>(slice_columns, packed_->columns() - first),
          bands.first,
          bands.count};
}

const std::byte* ColumnMatrix::input_of(int64_t token, int64_t slice) const {
  return inputs_.token(machine_->workspace, token) +
         panel_kernel_.input_bytes(slice * slice_columns);
}

}  // namespace burro::cpu
