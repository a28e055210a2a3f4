// The experts' gradient. A task takes some of one expert's tokens, and computes their inner values
// again.

#include <algorithm>
#include <cmath>
#include <optional>

#include "backends/cpu/steps/expert_groups.hpp"
#include "backends/cpu/training/steps.hpp"

namespace burro::cpu {
namespace {

constexpr int64_t group_tokens = 128;

using Group = ExpertGroups::Group;

// The gate or the up matrix, with what follows it.
struct Factor {
  ExpandedMatrix matrix;
  const float* bias;
  Activation activation;
  ScratchArea sums;
  ScratchArea activated;
};

// The first half of ops::Experts, in each thread's scratch.
class InwardPass {
 public:
  InwardPass(Machine& machine, const ops::Experts& op)
      : groups(machine.graph.values[op.gate].shape.front(), machine.workspace.buffer(op.choices),
               machine.workspace.buffer(op.shares)),
        input(machine.workspace.buffer(op.input)),
        inner_width(machine.graph.constant(op.down).columns()),
        machine_(machine),
        op_(op),
        inputs_(machine, group_tokens, input.width) {
    // Packed as the forward step has them, so that they are in memory once.
    const bool is_joined = joins_gate_with_up(machine.graph, op);
    const PackedMatrix& gate =
        machine.weights.matrix(machine.graph, op.gate, is_joined ? op.up : no_value);
    add_factor({machine, op.gate, gate}, op.gate_bias, op.activation);
    if (op.up != no_value) {
      const PackedMatrix& up = is_joined ? gate : machine.weights.matrix(machine.graph, op.up);
      add_factor({machine, op.up, up, is_joined ? 1 : 0}, op.up_bias, op.up_activation);
    }
  }

  int64_t scratch_end() const {
    return factors.empty() ? inputs_.end() : factors.back().activated.end();
  }

  template <class Work>
  void for_each_group(const Rows& rows, const Work& work) {
    groups.sort(rows, group_tokens);
    machine_.team.for_each(std::ssize(groups.groups()), [&](int64_t task, int thread) {
      compute_factors(groups.groups()[task], thread);
      work(groups.groups()[task], thread);
    });
  }

  // Multiplies `values` by the factors of the group's token `index`, but for `left_out`.
  void multiply_by_factors(int64_t index, int thread, float* values,
                           const Factor* left_out = nullptr) const {
    for (const Factor& factor : factors) {
      if (&factor != left_out) {
        std::transform(values, values + inner_width,
                       factor.activated.matrix(thread, group_tokens).row(index), values,
                       std::multiplies());
      }
    }
  }

  ExpertGroups groups;
  Buffer input;
  int64_t inner_width;
  std::vector<Factor> factors;

 private:
  void add_factor(const ExpandedMatrix& matrix, ValueId bias, Activation activation) {
    const ScratchArea sums(machine_, group_tokens, inner_width, scratch_end());
    factors.push_back({matrix, machine_.weights.vector(machine_.graph, bias), activation, sums,
                       ScratchArea(machine_, group_tokens, inner_width, sums.end())});
  }

  void compute_factors(const Group& group, int thread) const {
    const Matrix inputs = inputs_.matrix(thread, group.count);
    for (int64_t index = 0; index < group.count; ++index) {
      const ExpertGroups::Slot& slot = groups.slot(group.first + index);
      std::transform(input.row(slot.row), input.row(slot.row) + input.width, inputs.row(index),
                     [&](float x) { return op_.shares_scale_inputs ? x * slot.share : x; });
    }
    for (const Factor& factor : factors) {
      const Matrix sums = factor.sums.matrix(thread, group.count);
      factor.matrix.multiply(inputs, group.expert, sums);
      for (int64_t index = 0; index < group.count; ++index) {
        activate(factor, group.expert, sums.row(index),
                 factor.activated.matrix(thread, group.count).row(index));
      }
    }
  }

  void activate(const Factor& factor, int64_t expert, float* sums, float* output) const {
    if (factor.bias != nullptr) {
      add_scaled(factor.bias + expert * inner_width, 1, inner_width, sums);
    }
    machine_.kernels.activate(factor.activation, sums, inner_width, output);
    if (op_.limit != 0) {
      std::transform(output, output + inner_width, output,
                     [limit = op_.limit](float x) { return std::clamp(x, -limit, limit); });
    }
  }

  Machine& machine_;
  ops::Experts op_;
  ScratchArea inputs_;
};

// Which of its token's choices a slot is.
int64_t choice_of(const ExpertGroups& groups, int64_t slot) {
  const std::span<const int32_t> slots = groups.slots_of(groups.slot(slot).row);
  return std::ranges::find(slots, slot) - slots.begin();
}

class ExpertsGradientStep final : public Step {
 public:
  ExpertsGradientStep(Machine& machine, const Node& node, const training::ExpertsGradient& op)
      : machine_(machine),
        op_(op.forward),
        inward_(machine, op_),
        down_(machine, op_.down, machine.weights.matrix(machine.graph, op_.down)),
        down_bias_(machine.weights.vector(machine.graph, op_.down_bias)),
        gradient_(machine.workspace.buffer(op.gradient)),
        of_input_(machine.workspace.buffer(node.outputs[0])),
        of_shares_(machine.workspace.buffer(node.outputs[1])),
        of_inner_(machine, group_tokens, inward_.inner_width, inward_.scratch_end()),
        of_sums_(machine, group_tokens, inward_.inner_width, of_inner_.end()),
        spare_(machine, 1, inward_.inner_width, of_sums_.end()) {
    machine.workspace.need_shared_scratch(inward_.groups.capacity() * of_input_.stride);
  }

  void run(const Rows& rows) override {
    inward_.for_each_group(rows, [this](const Group& group, int thread) {
      pass_through_down(group, thread);
      for (const Factor& factor : inward_.factors) {
        pass_through(factor, group, thread);
      }
    });
    for_each_row(machine_.team, rows, [this](int64_t row, int /*thread*/) { gather(row); });
  }

 private:
  // For each slot, first the gradient of the result, and then that of the expert's input.
  Matrix by_slot(int64_t first, int64_t count) const {
    auto* all = reinterpret_cast<float*>(machine_.workspace.shared_scratch());
    return Matrix{all, 0, of_input_.width, of_input_.float_stride()}.some_rows(first, count);
  }

  void pass_through_down(const Group& group, int thread) const {
    const Matrix outer = by_slot(group.first, group.count);
    const Matrix inner = of_inner_.matrix(thread, group.count);
    for (int64_t index = 0; index < group.count; ++index) {
      const int64_t row = inward_.groups.slot(group.first + index).row;
      std::copy_n(gradient_.row(row), outer.columns, outer.row(index));
    }
    down_.multiply_back(outer, group.expert, 0, inner, Result::replace);
    for (int64_t index = 0; !op_.shares_scale_inputs && index < group.count; ++index) {
      float* values = spare_.row(thread);
      std::fill_n(values, inner.columns, 1.0F);
      inward_.multiply_by_factors(index, thread, values);
      const float* bias = advanced(down_bias_, group.expert * outer.columns);
      const int64_t slot = group.first + index;
      of_shares_.row(inward_.groups.slot(slot).row)[choice_of(inward_.groups, slot)] =
          dot(values, inner.row(index), inner.columns) +
          (bias != nullptr ? dot(bias, outer.row(index), outer.columns) : 0);
    }
  }

  void pass_through(const Factor& factor, const Group& group, int thread) const {
    const Matrix of_sums = of_sums_.matrix(thread, group.count);
    copy_matrix(of_inner_.matrix(thread, group.count), of_sums);
    for (int64_t index = 0; index < group.count; ++index) {
      float* gradient = of_sums.row(index);
      inward_.multiply_by_factors(index, thread, gradient, &factor);
      const float* activated = factor.activated.matrix(thread, group.count).row(index);
      for (int64_t column = 0; op_.limit != 0 && column < of_sums.columns; ++column) {
        gradient[column] = std::abs(activated[column]) < op_.limit ? gradient[column] : 0;
      }
      apply_slope(machine_.kernels, factor.activation,
                  factor.sums.matrix(thread, group.count).row(index), of_sums.columns,
                  spare_.row(thread), gradient);
    }
    factor.matrix.multiply_back(of_sums, group.expert, 0, by_slot(group.first, group.count),
                                &factor == inward_.factors.data() ? Result::replace : Result::add);
  }

  void gather(int64_t row) const {
    std::fill_n(of_input_.row(row), of_input_.width, 0.0F);
    const std::span<const int32_t> slots = inward_.groups.slots_of(row);
    for (int64_t choice = 0; choice < std::ssize(slots); ++choice) {
      const float* own = by_slot(slots[choice], 1).first;
      add_scaled(own, inward_.groups.slot(slots[choice]).share, of_input_.width,
                 of_input_.row(row));
      if (op_.shares_scale_inputs) {
        of_shares_.row(row)[choice] = dot(own, inward_.input.row(row), of_input_.width);
      }
    }
  }

  Machine& machine_;
  ops::Experts op_;
  InwardPass inward_;
  ExpandedMatrix down_;
  const float* down_bias_;
  Buffer gradient_;
  Buffer of_input_;
  Buffer of_shares_;
  ScratchArea of_inner_;
  ScratchArea of_sums_;
  ScratchArea spare_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const training::ExpertsGradient& op) {
  return std::make_unique<ExpertsGradientStep>(machine, node, op);
}

StepPointer make_step(Machine& machine, const Node& node, const training::ExpertInner& op) {
  const Buffer output = machine.workspace.buffer(node.outputs.front());
  return step_of([output, inward = InwardPass(machine, op.forward)](const Rows& rows) mutable {
    inward.for_each_group(rows, [&](const Group& group, int thread) {
      for (int64_t index = 0; index < group.count; ++index) {
        const int64_t slot = group.first + index;
        float* values = output.row(inward.groups.slot(slot).row) +
                        choice_of(inward.groups, slot) * inward.inner_width;
        std::fill_n(values, inward.inner_width, 1.0F);
        inward.multiply_by_factors(index, thread, values);
      }
    });
  });
}

}  // namespace burro::cpu
