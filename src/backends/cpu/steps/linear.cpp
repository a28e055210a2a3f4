// Products with weights, in two phases: each token's input is normalised and put in the form that
// the weights' kernels read, and then the threads share the bundles of all projections.

#include <algorithm>
#include <optional>
#include <vector>

#include "backends/cpu/steps/bound_matrix.hpp"
#include "base/log.hpp"

namespace burro::cpu {
namespace {

struct BoundProjection {
  BoundMatrix matrix;
  PreparedInputs inputs;
  BoundEpilogue epilogue;
};

class LinearStep final : public Step {
 public:
  LinearStep(Machine& machine, const Node& node, const ops::Linear& op)
      : machine_(machine), input_(machine.workspace.buffer(op.input)) {
    if (op.norm) {
      norm_.emplace(machine, *op.norm);
      machine.workspace.need_thread_scratch(input_.stride);
    }
    for (size_t index = 0; index < op.projections.size(); ++index) {
      projections_.push_back(bind(op.projections[index], node.outputs[index]));
      bundle_count_ += projections_.back().matrix.packed().bundle_count();
    }
  }

  void run(const Rows& rows) override {
    for_each_row(machine_.team, rows, [&](int64_t row, int thread) {
      prepare(input_.row(row), row - rows.first, thread);
    });
    const int64_t groups = divide_rounding_up(rows.count, machine_.tuning.group_tokens);
    machine_.team.for_each(groups * bundle_count_, [&](int64_t task, int thread) {
      const int64_t group = task / bundle_count_;
      const int64_t first = rows.count * group / groups;
      const int64_t count = rows.count * (group + 1) / groups - first;
      int64_t bundle = task % bundle_count_;
      const BoundProjection* projection = projections_.data();
      while (bundle >= projection->matrix.packed().bundle_count()) {
        bundle -= projection->matrix.packed().bundle_count();
        ++projection;
      }
      projection->matrix.multiply_and_finish({projection->inputs, first, count, bundle, 0, thread},
                                             projection->epilogue.from_row(rows.first + first));
    });
  }

  std::string details() const override {
    std::string text;
    for (const BoundProjection& projection : projections_) {
      text += projection.matrix.details();
    }
    return text;
  }

  Work work(const Rows& rows) const override {
    Work total;
    for (const BoundProjection& projection : projections_) {
      total += projection.matrix.work(rows.count);
    }
    return total;
  }

 private:
  BoundProjection bind(const ops::Projection& projection, ValueId output) {
    const BoundMatrix matrix(machine_, projection.weight, projection.up_weight);
    return {matrix, inputs_for(matrix), {machine_, projection, output}};
  }

  // Projections that read the same form share it.
  PreparedInputs inputs_for(const BoundMatrix& matrix) {
    const auto known =
        std::ranges::find_if(forms_, [&](const auto& form) { return matrix.reads(form); });
    if (known != forms_.end()) {
      return *known;
    }
    return forms_.emplace_back(
        matrix.place_inputs(forms_.empty() ? 0 : forms_.back().end, input_.capacity));
  }

  void prepare(const float* row, int64_t token, int thread) const {
    if (norm_) {
      auto* normalized = machine_.workspace.thread_scratch<float>(thread);
      (*norm_)(row, input_.width, normalized);
      row = normalized;
    }
    for (const PreparedInputs& form : forms_) {
      form.prepare(row, input_.width, form.token(machine_.workspace, token));
    }
  }

  Machine& machine_;
  Buffer input_;
  std::optional<BoundNorm> norm_;
  std::vector<PreparedInputs> forms_;
  std::vector<BoundProjection> projections_;
  int64_t bundle_count_ = 0;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Linear& op) {
  if (op.is_sparse && can_skip_columns(machine.graph.values[op.projections.front().weight].type)) {
    return make_sparse_step(machine, node, op);
  }
  if (op.is_sparse) {
    log::debug("{} is read whole even where its inputs are zero: its type cannot lie by column",
               machine.graph.constant(op.projections.front().weight).name());
  }
  return std::make_unique<LinearStep>(machine, node, op);
}

StepPointer make_step(Machine& machine, const Node& node, const ops::MatMul& op) {
  return make_step(machine, node, ops::Linear{.input = op.input, .projections = {{op.weight}}});
}

}  // namespace burro::cpu
