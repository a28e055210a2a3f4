// The ops in which each row of the output depends on one row of each input.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

#include "backends/cpu/steps/step.hpp"
#include "base/error.hpp"

namespace burro::cpu {
namespace {

struct RowTask {
  const BatchRow& token;
  int64_t row;
  float* output;
  int64_t width;
  int thread;
};

template <class Work>
class RowStep final : public Step {
 public:
  RowStep(ThreadTeam& team, Buffer output, Work work)
      : team_(team), output_(output), work_(std::move(work)) {}

  void run(const Rows& rows) override {
    for_each_row(team_, rows, [&](int64_t row, int thread) {
      work_(RowTask{rows.all[row], row, output_.row(row), output_.width, thread});
    });
  }

 private:
  ThreadTeam& team_;
  Buffer output_;
  Work work_;
};

template <class Work>
StepPointer row_step(Machine& machine, const Node& node, Work work) {
  const Buffer output = machine.workspace.buffer(node.outputs.front());
  return std::make_unique<RowStep<Work>>(machine.team, output, std::move(work));
}

template <class Combine>
StepPointer elementwise_step(Machine& machine, const Node& node, ValueId left_id,
                             ValueId right_id) {
  const Buffer left = machine.workspace.buffer(left_id);
  const Buffer right = machine.workspace.buffer(right_id);
  const bool is_scalar = machine.graph.width(right_id) == 1;
  const bool is_constant = machine.graph.values[right_id].constant.has_value();
  const float* constant = is_constant ? machine.weights.vector(machine.graph, right_id) : nullptr;
  return row_step(machine, node, [=](const RowTask& task) {
    const float* first = left.row(task.row);
    const float* second = is_constant ? constant : right.row(task.row);
    if (is_scalar) {
      std::transform(first, first + task.width, task.output, std::bind_front(Combine(), *second));
    } else {
      std::transform(first, first + task.width, second, task.output, Combine());
    }
  });
}

// From the highest down. Whatever the scores, even NaN, the choices are different indices.
void choose_highest(std::span<const float> scores, std::span<int32_t> choices) {
  for (size_t index = 0; index < scores.size(); ++index) {
    size_t place = std::min(index, choices.size());
    for (; place > 0 && scores[index] > scores[choices[place - 1]]; --place) {
      if (place < choices.size()) {
        choices[place] = choices[place - 1];
      }
    }
    if (place < choices.size()) {
      choices[place] = static_cast<int32_t>(index);
    }
  }
}

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Tokens& /*op*/) {
  return row_step(machine, node, [](const RowTask& task) {
    std::memcpy(task.output, &task.token.step->tokens[task.token.index], sizeof(Token));
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Positions& /*op*/) {
  return row_step(machine, node, [](const RowTask& task) {
    std::memcpy(task.output, &task.token.position, sizeof task.token.position);
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::SelectWanted& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  return row_step(machine, node, [input](const RowTask& task) {
    std::memcpy(task.output, input.row(task.token.token_row), input.stride);
  });
}

// Reads the packed form, so that a table that is also the head is in memory once.
StepPointer make_step(Machine& machine, const Node& node, const ops::Gather& op) {
  const auto expand = machine.matrix_kernels(op.table).expand;
  const PackedMatrix& table = machine.weights.matrix(machine.graph, op.table);
  const Buffer indices = machine.workspace.buffer(op.indices);
  machine.workspace.need_thread_scratch(strip_columns * panel_rows * sizeof(float));
  return row_step(machine, node, [=, &machine, &table](const RowTask& task) {
    const int32_t index = *indices.row<int32_t>(task.row);
    if (index < 0 || index >= table.rows()) {
      fail("{} has {} rows, and no row {}", machine.graph.constant(op.table).name(), table.rows(),
           index);
    }
    auto* panel = machine.workspace.thread_scratch<float>(task.thread);
    for (int64_t first = 0; first < task.width; first += strip_columns) {
      const int64_t count = std::min<int64_t>(strip_columns, task.width - first);
      expand(table.panel_of_row(index), first, count, panel);
      for (int64_t column = 0; column < count; ++column) {
        task.output[first + column] = panel[column * panel_rows + index % panel_rows];
      }
    }
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Norm& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  const NormSettings norm = machine.norm_settings(op);
  const auto normalize = machine.kernels.normalize;
  return row_step(machine, node, [=](const RowTask& task) {
    for (int64_t first = 0; first < task.width; first += norm.size) {
      normalize(norm, input.row(task.row) + first, task.output + first);
    }
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::RotationTable& op) {
  const Buffer positions = machine.workspace.buffer(op.positions);
  const float* frequencies = machine.weights.vector(machine.graph, op.frequencies);
  return row_step(machine, node, [=](const RowTask& task) {
    const auto position = static_cast<float>(*positions.row<int32_t>(task.row));
    const int64_t pairs = task.width / 2;
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const float angle = position * frequencies[pair];
      task.output[pair] = op.amplitude * std::cos(angle);
      task.output[pairs + pair] = op.amplitude * std::sin(angle);
    }
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Rope& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  const Buffer table = machine.workspace.buffer(op.table);
  const auto rotate = machine.kernels.rotate;
  return row_step(machine, node, [=](const RowTask& task) {
    const float* turns = table.row(task.row);
    const float* heads = input.row(task.row);
    if (table.width < op.head_size) {
      std::copy_n(heads, task.width, task.output);
    }
    for (int64_t head = 0; head < task.width; head += op.head_size) {
      rotate(op.pairing, turns, table.width / 2, heads + head, task.output + head);
    }
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Route& op) {
  const Buffer logits = machine.workspace.buffer(op.logits);
  const Buffer shares = machine.workspace.buffer(node.outputs.back());
  return row_step(machine, node, [=](const RowTask& task) {
    const std::span<const float> scores(logits.row(task.row), logits.width);
    const std::span choices(reinterpret_cast<int32_t*>(task.output), op.count);
    choose_highest(scores, choices);
    const auto odds = [top = scores[choices.front()]](float score) {
      return std::exp(score - top);
    };
    float* share = shares.row(task.row);
    std::ranges::transform(choices, share, [&](int32_t choice) { return odds(scores[choice]); });
    const float total =
        op.renormalize ? std::accumulate(share, share + op.count, 0.0F)
                       : std::accumulate(scores.begin(), scores.end(), 0.0F,
                                         [&](float sum, float score) { return sum + odds(score); });
    std::transform(share, share + op.count, share, [total](float part) { return part / total; });
  });
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Add& op) {
  return elementwise_step<std::plus<>>(machine, node, op.left, op.right);
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Multiply& op) {
  return elementwise_step<std::multiplies<>>(machine, node, op.left, op.right);
}

StepPointer make_step(Machine& machine, const Node& node, const ops::Activate& op) {
  const Buffer input = machine.workspace.buffer(op.input);
  const auto activate = machine.kernels.activate;
  return row_step(machine, node, [=](const RowTask& task) {
    activate(op.activation, input.row(task.row), task.width, task.output);
  });
}

}  // namespace burro::cpu
