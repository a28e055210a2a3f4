// A causal convolution. Its state is the sequence's last inputs, the oldest first.

#include <algorithm>

#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {
namespace {

class ConvolutionStep final : public Step {
 public:
  ConvolutionStep(Machine& machine, const Node& node, const ops::CausalConvolution& op)
      : machine_(machine),
        input_(machine.workspace.buffer(op.input)),
        output_(machine.workspace.buffer(node.outputs.front())),
        settings_{
            .weights = machine.weights.vector(machine.graph, op.weight),
            .bias = machine.weights.vector(machine.graph, op.bias),
            .taps = static_cast<int>(machine.graph.constant(op.weight).rows()),
            .width = input_.width,
            .activation = op.activation,
        },
        kept_rows_(settings_.taps - 1),
        state_offset_(machine.pools[StateKind::slot].claim(kept_rows_ * input_.stride)) {}

  void run(const Rows& rows) override {
    for_each_row(machine_.team, rows, [&](int64_t row, int /*thread*/) {
      const BatchRow& token = rows.all[row];
      std::array<const float*, max_convolution_taps> inputs{};
      for (int tap = 0; tap < settings_.taps; ++tap) {
        inputs[tap] = input(token.step->slot, row - token.index, token.index + tap - kept_rows_);
      }
      machine_.kernels.convolve(settings_, inputs.data(), output_.row(row));
    });
    const std::span<const SequenceRows> sequences = machine_.batch.sequences();
    machine_.team.for_each(std::ssize(sequences), [&](int64_t index, int /*thread*/) {
      keep_last_inputs(sequences[index]);
    });
  }

 private:
  float* kept_row(StateId slot, int64_t index) const {
    return machine_.recurrent_state(slot, state_offset_ + index * input_.stride);
  }

  // The input of a step's token number `index`, which is negative for those before the step.
  const float* input(StateId slot, int64_t first_row, int64_t index) const {
    return index < 0 ? kept_row(slot, kept_rows_ + index) : input_.row(first_row + index);
  }

  void keep_last_inputs(const SequenceRows& sequence) const {
    for (int64_t index = 0; index < kept_rows_; ++index) {
      const float* row = input(sequence.slot, sequence.first, sequence.count - kept_rows_ + index);
      std::copy_n(row, input_.width, kept_row(sequence.slot, index));
    }
  }

  Machine& machine_;
  Buffer input_;
  Buffer output_;
  ConvolutionSettings settings_;
  int64_t kept_rows_;
  int64_t state_offset_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::CausalConvolution& op) {
  return std::make_unique<ConvolutionStep>(machine, node, op);
}

}  // namespace burro::cpu
