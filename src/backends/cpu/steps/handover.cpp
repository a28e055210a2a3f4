#include <vector>

#include "backends/cpu/steps/step.hpp"
#include "graph/handover.hpp"

namespace burro::cpu {
namespace {

class HandoverStep final : public Step {
 public:
  HandoverStep(Machine& machine, const Node& node, const ops::Handover& op)
      : machine_(machine),
        op_(op),
        output_ids_(node.outputs),
        inputs_(op.inputs.size()),
        outputs_(node.outputs.size()) {}

  void run(const Rows& rows) override {
    const auto find = [&](ValueId id) { return rows_of(id, rows); };
    std::ranges::transform(op_.inputs, inputs_.begin(), find);
    std::ranges::transform(output_ids_, outputs_.begin(), find);
    op_.partner->exchange(inputs_, outputs_, rows.first);
  }

 private:
  HostRows rows_of(ValueId id, const Rows& rows) const {
    const Value& value = machine_.graph.values[id];
    const Buffer buffer = machine_.workspace.buffer(id);
    const int64_t count =
        op_.is_head ? rows.count : std::ssize(machine_.batch.rows(value.shape.front()));
    return {buffer.row<std::byte>(rows.first), buffer.stride, count,
            byte_size(value.type, buffer.width)};
  }

  Machine& machine_;
  ops::Handover op_;
  std::vector<ValueId> output_ids_;
  std::vector<HostRows> inputs_;
  std::vector<HostRows> outputs_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Handover& op) {
  return std::make_unique<HandoverStep>(machine, node, op);
}

}  // namespace burro::cpu
