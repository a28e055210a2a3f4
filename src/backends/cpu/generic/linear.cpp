// Products with weights, on the tiles and layouts that language models use. A convolution is the
// same: a thread copies the windows of some positions into rows.

#include <utility>

#include "backends/cpu/generic/steps.hpp"
#include "backends/cpu/unrounded_kernel.hpp"

namespace burro::cpu {
namespace {

constexpr int64_t float_bytes = sizeof(float);
constexpr int64_t kernel_scratch_floats = product_scratch_bytes / float_bytes;

// Rows this far apart would all fall into the same sets of the first cache.
constexpr int64_t cache_way_floats = 4096 / float_bytes;

class LinearStep {
 public:
  LinearStep(TensorMachine& machine, const LinearOperands& operands, SharedConstants& shared)
      : machine_(&machine),
        epilogue_(machine, operands),
        weights_(shared.matrix(operands.weights, operands.weight_layout, operands.op.columns,
                               machine.team)),
        kernel_(unrounded_kernel(machine.kernels, packed().type())),
        input_(operands.input.elements()),
        blocks_(operands.op.rows, machine.tuning.group_tokens),
        stride_(scratch_stride(packed().columns())) {
    find_rows_in_place(operands.input);
    machine.need_scratch(copies_at() +
                         (rows_in_place_ != nullptr ? 0 : blocks_.largest() * stride_));
  }

  int64_t task_count() const { return blocks_.count * packed().bundle_count(); }

  void operator()(int64_t task, int thread) const {
    const int64_t block = task / packed().bundle_count();
    const int64_t bundle = task % packed().bundle_count();
    TensorScratch& scratch = machine_->scratch[thread];
    float* sums = scratch.floats + kernel_scratch_floats;
    kernel_.multiply({
        .panels = packed().bundle(bundle),
        .panel_stride = packed().stream_stride(),
        .columns = packed().columns(),
        .inputs = reinterpret_cast<const std::byte*>(rows_of(block, scratch)),
        .input_stride = stride_ * float_bytes,
        .token_count = static_cast<int>(blocks_.size(block)),
        .sums = sums,
        .scratch = reinterpret_cast<std::byte*>(scratch.floats),
        .tuning = machine_->tuning,
    });
    for (int stream = 0; stream < bundle_panels; ++stream) {
      epilogue_(sums + stream * blocks_.size(block) * panel_rows, blocks_.first(block),
                blocks_.size(block), packed().first_row(bundle, stream));
    }
  }

 private:
  const PackedMatrix& packed() const { return weights_->packed; }

  int64_t copies_at() const {
    return kernel_scratch_floats + bundle_panels * blocks_.largest() * panel_rows;
  }

  void find_rows_in_place(const Bound& input) {
    const std::optional<Layout> rows = input.layout.reshaped({blocks_.total, packed().columns()});
    if (rows && rows->axes(1, 2).is_dense() &&
        (blocks_.total == 1 || rows->strides[0] % cache_way_floats != 0)) {
      rows_in_place_ = floats_of(input);
      stride_ = rows->strides[0];
    }
  }

  const float* rows_of(int64_t block, TensorScratch& scratch) const {
    if (rows_in_place_ != nullptr) {
      return rows_in_place_ + blocks_.first(block) * stride_;
    }
    float* copies = scratch.floats + copies_at();
    scratch.hold(block, [&] {
      const int64_t depth = packed().columns();
      for (int64_t row = 0; row < blocks_.size(block); ++row) {
        input_.read((blocks_.first(block) + row) * depth, depth, copies + row * stride_);
      }
    });
    return copies;
  }

  TensorMachine* machine_;
  BoundEpilogue epilogue_;
  std::shared_ptr<const HeldMatrix> weights_;
  ProductKernel kernel_;
  Elements input_;
  EvenParts blocks_;
  const float* rows_in_place_ = nullptr;
  int64_t stride_;
};

}  // namespace

BoundEpilogue::BoundEpilogue(const TensorMachine& machine, const LinearOperands& operands)
    : kernels_(machine.kernels.tensors),
      op_(operands.op),
      residual_(operands.residual),
      output_(operands.output) {
  op_.affine.scale.resize(round_up(op_.columns, panel_rows), 1);
  op_.affine.bias.resize(round_up(op_.columns, panel_rows), 0);
}

void BoundEpilogue::operator()(const float* sums, int64_t first_row, int64_t row_count,
                               int64_t column) const {
  if (column >= op_.columns) {
    return;
  }
  const int64_t place = first_row * op_.columns + column;
  kernels_->finish({
      .sums = sums,
      .scale = &op_.affine.scale[column],
      .bias = &op_.affine.bias[column],
      .residual = residual_ == nullptr ? nullptr : residual_ + place,
      .activation = op_.activation,
      .output = output_ + place,
      .stride = op_.columns,
      .row_count = row_count,
      .columns = op_.columns - column,
  });
}

Tasks linear_tasks(TensorMachine& machine, const LinearOperands& operands,
                   SharedConstants& shared) {
  LinearStep step(machine, operands, shared);
  const int64_t count = step.task_count();
  return {count, std::move(step)};
}

}  // namespace burro::cpu
