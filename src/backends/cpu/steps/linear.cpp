// Products with weights, in two phases: each token's input is normalised and put in the form that
// the weights' kernels read, and then the threads share the bundles of all projections.

#include <algorithm>
#include <optional>
#include <vector>

#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {
namespace {

// More tokens' inputs and sums than this would not stay in the second cache.
constexpr int64_t most_group_tokens = 128;

// The inputs in one form, in the shared scratch. Projections that read the same form share it.
struct InputForm {
  decltype(ProductKernel::prepare) prepare;
  int64_t offset;
  int64_t stride;
};

struct BoundProjection {
  const PackedMatrix* matrix;
  decltype(ProductKernel::multiply) multiply;
  InputForm form;
  const float* bias;
  Activation activation;
  const float* up_bias;
  std::optional<Buffer> residual;
  Buffer output;
};

const float* advanced(const float* vector, int64_t count) {
  return vector == nullptr ? nullptr : vector + count;
}

class LinearStep final : public Step {
 public:
  LinearStep(Machine& machine, const Node& node, const ops::Linear& op)
      : machine_(machine), input_(machine.workspace.buffer(op.input)) {
    if (op.norm) {
      norm_ = machine.norm_settings(*op.norm);
    }
    for (size_t index = 0; index < op.projections.size(); ++index) {
      projections_.push_back(bind(op.projections[index], node.outputs[index]));
      bundle_count_ += projections_.back().matrix->bundle_count();
    }
    constexpr int64_t sum_bytes = bundle_panels * most_group_tokens * panel_rows * sizeof(float);
    machine.workspace.need_thread_scratch(product_scratch_bytes + sum_bytes);
    machine.workspace.need_thread_scratch(input_.stride);
  }

  void run(const Rows& rows) override {
    for_each_row(machine_.team, rows, [&](int64_t row, int thread) {
      prepare(input_.row(row), row - rows.first, thread);
    });
    const int64_t groups = divide_rounding_up(rows.count, most_group_tokens);
    machine_.team.for_each(groups * bundle_count_, [&](int64_t task, int thread) {
      const int64_t group = task / bundle_count_;
      const int64_t first = rows.count * group / groups;
      const int64_t count = rows.count * (group + 1) / groups - first;
      int64_t bundle = task % bundle_count_;
      const BoundProjection* projection = projections_.data();
      while (bundle >= projection->matrix->bundle_count()) {
        bundle -= projection->matrix->bundle_count();
        ++projection;
      }
      const float* sums = multiply(*projection, bundle, first, count, thread);
      finish(*projection, bundle, sums, rows.first + first, count);
    });
  }

 private:
  BoundProjection bind(const ops::Projection& projection, ValueId output) {
    const Graph& graph = machine_.graph;
    const MatrixKernels kernels = machine_.matrix_kernels(projection.weight);
    const ProductKernel& kernel = machine_.precise ? kernels.precise : kernels.fast;
    BoundProjection bound{
        .matrix = &machine_.weights.matrix(graph, projection.weight, projection.up_weight),
        .multiply = kernel.multiply,
        .form = form_for(kernel),
        .bias = machine_.weights.vector(graph, projection.bias),
        .activation = projection.activation,
        .up_bias = machine_.weights.vector(graph, projection.up_bias),
        .output = machine_.workspace.buffer(output),
    };
    if (projection.residual != no_value) {
      bound.residual = machine_.workspace.buffer(projection.residual);
    }
    return bound;
  }

  InputForm form_for(const ProductKernel& kernel) {
    const auto known = std::ranges::find(forms_, kernel.prepare, &InputForm::prepare);
    if (known != forms_.end()) {
      return *known;
    }
    const auto end_of = [this](const InputForm& form) {
      return form.offset + input_.capacity * form.stride;
    };
    const int64_t offset = forms_.empty() ? 0 : end_of(forms_.back());
    forms_.push_back({kernel.prepare, offset, padded_stride(kernel.input_bytes(input_.width))});
    machine_.workspace.need_shared_scratch(end_of(forms_.back()));
    return forms_.back();
  }

  std::byte* prepared(const InputForm& form, int64_t token) const {
    return machine_.workspace.shared_scratch() + form.offset + token * form.stride;
  }

  void prepare(const float* row, int64_t token, int thread) const {
    if (norm_) {
      auto* normalized = machine_.workspace.thread_scratch<float>(thread);
      for (int64_t first = 0; first < input_.width; first += norm_->size) {
        machine_.kernels.normalize(*norm_, row + first, normalized + first);
      }
      row = normalized;
    }
    for (const InputForm& form : forms_) {
      form.prepare(row, input_.width, prepared(form, token));
    }
  }

  const float* multiply(const BoundProjection& projection, int64_t bundle, int64_t first_token,
                        int64_t token_count, int thread) const {
    std::byte* scratch = machine_.workspace.thread_scratch(thread);
    auto* sums = reinterpret_cast<float*>(scratch + product_scratch_bytes);
    projection.multiply({
        .panels = projection.matrix->bundle(bundle),
        .panel_stride = projection.matrix->stream_stride(),
        .columns = input_.width,
        .inputs = prepared(projection.form, first_token),
        .input_stride = projection.form.stride,
        .token_count = static_cast<int>(token_count),
        .sums = sums,
        .scratch = scratch,
    });
    return sums;
  }

  void finish(const BoundProjection& projection, int64_t bundle, const float* sums,
              int64_t first_row, int64_t token_count) const {
    const PackedMatrix& matrix = *projection.matrix;
    const int streams = matrix.streams_per_part();
    const int64_t panel_sums = token_count * panel_rows;
    const float* up_sums = streams < bundle_panels ? sums + streams * panel_sums : nullptr;
    const float* residual = projection.residual ? projection.residual->row(first_row) : nullptr;
    for (int stream = 0; stream < streams; ++stream) {
      const int64_t column = matrix.first_row(bundle, stream);
      if (column >= projection.output.width) {
        return;
      }
      machine_.kernels.finish({
          .sums = sums + stream * panel_sums,
          .bias = advanced(projection.bias, column),
          .activation = projection.activation,
          .up_sums = advanced(up_sums, stream * panel_sums),
          .up_bias = advanced(projection.up_bias, column),
          .residual = advanced(residual, column),
          .output = projection.output.row(first_row) + column,
          .stride = projection.output.stride / static_cast<int64_t>(sizeof(float)),
          .token_count = static_cast<int>(token_count),
      });
    }
  }

  Machine& machine_;
  Buffer input_;
  std::optional<NormSettings> norm_;
  std::vector<InputForm> forms_;
  std::vector<BoundProjection> projections_;
  int64_t bundle_count_ = 0;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Linear& op) {
  return std::make_unique<LinearStep>(machine, node, op);
}

StepPointer make_step(Machine& machine, const Node& node, const ops::MatMul& op) {
  return make_step(machine, node, ops::Linear{.input = op.input, .projections = {{op.weight}}});
}

}  // namespace burro::cpu
