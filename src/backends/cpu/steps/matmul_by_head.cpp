// A product for each head. A task prepares one head's inputs and multiplies them itself.

#include <algorithm>

#include "backends/cpu/steps/bound_matrix.hpp"

namespace burro::cpu {
namespace {

class ByHeadStep final : public Step {
 public:
  ByHeadStep(Machine& machine, const Node& node, const ops::MatMulByHead& op)
      : machine_(machine),
        input_(machine.workspace.buffer(op.input)),
        output_(machine.workspace.buffer(node.outputs.front())),
        matrix_(machine, op.weight),
        heads_(machine.graph.values[op.weight].shape.front()),
        inputs_(matrix_.place_inputs(0, machine.team.size() * most_group_tokens)) {}

  void run(const Rows& rows) override {
    const int64_t size = machine_.tuning.group_tokens;
    const int64_t groups = divide_rounding_up(rows.count, size);
    machine_.team.for_each(heads_ * groups, [&](int64_t task, int thread) {
      const int64_t first = task % groups * size;
      multiply(task / groups, rows.first + first, std::min(size, rows.count - first), thread);
    });
  }

  std::string details() const override { return matrix_.details(); }
  Work work(const Rows& rows) const override { return matrix_.work(rows.count * heads_, heads_); }

 private:
  void multiply(int64_t head, int64_t first_row, int64_t count, int thread) const {
    const PackedMatrix& packed = matrix_.packed();
    const int64_t first_input = thread * most_group_tokens;
    for (int64_t token = 0; token < count; ++token) {
      inputs_.prepare(input_.row(first_row + token) + head * packed.columns(), packed.columns(),
                      inputs_.token(machine_.workspace, first_input + token));
    }
    for (int64_t bundle = 0; bundle < packed.bundle_count(); ++bundle) {
      const float* sums = matrix_.multiply({inputs_, first_input, count, bundle, head, thread});
      for (int stream = 0; stream < bundle_panels; ++stream) {
        // Not whole panels, which would run into the next head's columns.
        const int64_t column = packed.first_row(bundle, stream);
        const int64_t width = std::min<int64_t>(panel_rows, packed.rows() - column);
        for (int64_t token = 0; width > 0 && token < count; ++token) {
          std::copy_n(sums + (stream * count + token) * panel_rows, width,
                      output_.row(first_row + token) + head * packed.rows() + column);
        }
      }
    }
  }

  Machine& machine_;
  Buffer input_;
  Buffer output_;
  BoundMatrix matrix_;
  int64_t heads_;
  PreparedInputs inputs_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::MatMulByHead& op) {
  return std::make_unique<ByHeadStep>(machine, node, op);
}

}  // namespace burro::cpu
