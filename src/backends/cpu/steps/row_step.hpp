#pragma once

#include <utility>

#include "backends/cpu/steps/step.hpp"

// A step from a function that makes one row of the output.
namespace burro::cpu {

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

}  // namespace burro::cpu
