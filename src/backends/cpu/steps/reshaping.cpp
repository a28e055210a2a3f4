// The ops that pick, join or pool rows and columns.

#include <algorithm>
#include <cstring>
#include <functional>

#include "backends/cpu/steps/row_step.hpp"

namespace burro::cpu {

StepPointer make_step(Machine& machine, const Node& node, const ops::SelectWanted& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  return row_step(machine, node, [input](const RowTask& task) {
    std::memcpy(task.output, input.row(task.token.token_row), input.stride);
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Slice& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  return row_step(machine, node, [=](const RowTask& task) {
    std::copy_n(input.row(task.row) + op.first, task.width, task.output);
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::JoinHeads& op) {
  const Buffer left = machine.workspace.buffer(op.left);
  const Buffer right = machine.workspace.buffer(op.right);
  const int64_t left_size = left.width / op.heads;
  const int64_t right_size = right.width / op.heads;
  return row_step(machine, node, [=](const RowTask& task) {
    float* output = task.output;
    for (int64_t head = 0; head < op.heads; ++head) {
      output = std::copy_n(left.row(task.row) + head * left_size, left_size, output);
      output = std::copy_n(right.row(task.row) + head * right_size, right_size, output);
    }
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Pool& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  return row_step(machine, node, [=](const RowTask& task) {
    const int64_t first = task.token.token_row - task.token.index;
    const int64_t count = op.pooling == Pooling::first ? 1 : std::ssize(task.token.step->tokens);
    const std::span<float> output(task.output, task.width);
    const auto fold = [&](const auto& combine) {
      std::copy_n(input.row(first), task.width, task.output);
      for (int64_t row = first + 1; row < first + count; ++row) {
        std::transform(output.begin(), output.end(), input.row(row), output.begin(), combine);
      }
    };
    if (op.pooling == Pooling::maximum) {
      fold(std::ranges::max);
    } else {
      fold(std::plus());
      std::ranges::transform(output, output.begin(), [count](float sum) { return sum / count; });
    }
  });
}

}  // namespace burro::cpu
