// Tokens are grouped by expert, so each chosen expert is read once. Going in, a task is one bundle
// of one expert. Coming out, it is some output columns for all experts in ascending order, so that
// every sum has a fixed order and the work is even however uneven the routing.

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "backends/cpu/steps/bound_matrix.hpp"
#include "backends/cpu/steps/expert_groups.hpp"

namespace burro::cpu {
namespace {

// Enough for stealing to even out the threads, and few enough for long reads of each expert.
constexpr int64_t outward_tasks_per_thread = 4;

// One product into the experts' inner width.
struct Inward {
  BoundMatrix matrix;
  PreparedInputs inputs;
  Epilogue parts;          // with the first expert's biases
  int64_t results_offset;  // in the shared scratch
};

class ExpertsStep final : public Step {
 public:
  ExpertsStep(Machine& machine, const Node& node, const ops::Experts& op)
      : machine_(machine),
        input_(machine.workspace.buffer(op.input)),
        output_(machine.workspace.buffer(node.outputs.front())),
        groups_(machine.graph.values[op.gate].shape.front(), machine.workspace.buffer(op.choices),
                machine.workspace.buffer(op.shares)),
        down_(machine, op.down),
        down_bias_(machine.weights.vector(machine.graph, op.down_bias)),
        inner_stride_(padded_stride(byte_size(ElementType::f32, down_.packed().columns()))),
        inner_inputs_(down_.place_inputs(0, groups_.capacity())),
        limit_(op.limit),
        shares_scale_inputs_(op.shares_scale_inputs) {
    const float* gate_bias = machine.weights.vector(machine.graph, op.gate_bias);
    const float* up_bias = machine.weights.vector(machine.graph, op.up_bias);
    machine.workspace.need_thread_scratch(shares_scale_inputs_ ? input_.stride : 0);
    if (op.up == no_value) {
      add_inward({machine, op.gate}, {.bias = gate_bias, .activation = op.activation});
    } else if (joins_gate_with_up(machine.graph, op)) {
      add_inward({machine, op.gate, op.up}, {.bias = gate_bias,
                                             .activation = op.activation,
                                             .up_bias = up_bias,
                                             .up_activation = op.up_activation});
    } else {
      add_inward({machine, op.gate}, {.bias = gate_bias, .activation = op.activation});
      add_inward({machine, op.up}, {.bias = up_bias, .activation = op.up_activation});
    }
  }

  void run(const Rows& rows) override {
    groups_.sort(rows, machine_.tuning.group_tokens);
    if (WeightPager* pager = machine_.weights.pager()) {
      pager->need(chosen_slabs());
    }
    for_each_row(machine_.team, rows, [&](int64_t row, int thread) {
      const std::span<const int32_t> slots = groups_.slots_of(row - rows.first);
      if (shares_scale_inputs_) {
        prepare_scaled_token(row, slots, machine_.workspace.thread_scratch<float>(thread));
      } else {
        prepare_token(row, slots);
      }
    });
    for (const Inward& inward : inwards_) {
      multiply_inward(inward);
    }
    const Rows slots{{}, 0, groups_.used_slots()};
    for_each_row(machine_.team, slots, [&](int64_t slot, int /*thread*/) { prepare_inner(slot); });

    const int64_t bundles = down_.packed().bundle_count();
    const int64_t tasks = std::min(bundles, outward_tasks_per_thread * machine_.team.size());
    machine_.team.for_each(tasks, [&](int64_t task, int thread) {
      multiply_outward(rows, bundles * task / tasks, bundles * (task + 1) / tasks, thread);
    });
  }

  bool chooses_its_weights() const override { return true; }

  std::string details() const override {
    return inwards_.front().matrix.details() + down_.details();
  }

  Work work(const Rows& /*rows*/) const override {
    const int64_t choices = groups_.used_slots();
    Work total = down_.work(choices, groups_.chosen_experts());
    for (const Inward& inward : inwards_) {
      total += inward.matrix.work(choices, groups_.chosen_experts());
    }
    return total;
  }

 private:
  void add_inward(const BoundMatrix& matrix, const Epilogue& parts) {
    const int64_t results_bytes = groups_.capacity() * inner_stride_;
    const int64_t offset =
        inwards_.empty() ? inner_inputs_.end : inwards_.back().results_offset + results_bytes;
    const PreparedInputs inputs = matrix.place_inputs(offset, groups_.capacity());
    inwards_.push_back({matrix, inputs, parts, inputs.end});
    machine_.workspace.need_shared_scratch(inputs.end + results_bytes);
  }

  std::span<const Slab> chosen_slabs() {
    slabs_.clear();
    for (const ExpertGroups::Group& group : groups_.groups()) {
      slabs_.push_back({&down_.packed(), group.expert});
      for (const Inward& inward : inwards_) {
        slabs_.push_back({&inward.matrix.packed(), group.expert});
      }
    }
    return slabs_;
  }

  float* results(const Inward& inward, int64_t slot) const {
    return reinterpret_cast<float*>(machine_.workspace.shared_scratch() + inward.results_offset +
                                    slot * inner_stride_);
  }

  void prepare_token(int64_t row, std::span<const int32_t> slots) const {
    for (const Inward& inward : inwards_) {
      std::byte* first = inward.inputs.token(machine_.workspace, slots.front());
      inward.inputs.prepare(input_.row(row), input_.width, first);
      for (const int32_t slot : slots.subspan(1)) {
        std::memcpy(inward.inputs.token(machine_.workspace, slot), first, inward.inputs.stride);
      }
    }
  }

  void prepare_scaled_token(int64_t row, std::span<const int32_t> slots, float* scaled) const {
    for (const int32_t slot : slots) {
      std::transform(input_.row(row), input_.row(row) + input_.width, scaled,
                     [share = groups_.slot(slot).share](float x) { return x * share; });
      for (const Inward& inward : inwards_) {
        inward.inputs.prepare(scaled, input_.width, inward.inputs.token(machine_.workspace, slot));
      }
    }
  }

  void multiply_inward(const Inward& inward) const {
    const std::span<const ExpertGroups::Group> groups = groups_.groups();
    const int64_t bundles = inward.matrix.packed().bundle_count();
    machine_.team.for_each(std::ssize(groups) * bundles, [&](int64_t task, int thread) {
      const ExpertGroups::Group& group = groups[task / bundles];
      if (task % bundles == bundles - 1 && &group != &groups.back()) {
        inward.matrix.prefetch(0, groups[task / bundles + 1].expert);
      }
      const int64_t bias_offset = group.expert * inward.matrix.packed().rows();
      Epilogue parts = inward.parts;
      parts.bias = advanced(parts.bias, bias_offset);
      parts.up_bias = advanced(parts.up_bias, bias_offset);
      parts.output = results(inward, group.first);
      parts.stride = inner_stride_ / static_cast<int64_t>(sizeof(float));
      inward.matrix.multiply_and_finish(
          {inward.inputs, group.first, group.count, task % bundles, group.expert, thread}, parts);
    });
  }

  void prepare_inner(int64_t slot) const {
    const int64_t width = down_.packed().columns();
    float* inner = results(inwards_.front(), slot);
    for (size_t index = 0; limit_ > 0 && index < inwards_.size(); ++index) {
      float* factor = results(inwards_[index], slot);
      std::transform(factor, factor + width, factor,
                     [limit = limit_](float x) { return std::clamp(x, -limit, limit); });
    }
    if (inwards_.size() > 1) {
      std::transform(inner, inner + width, results(inwards_.back(), slot), inner,
                     std::multiplies());
    }
    inner_inputs_.prepare(inner, width, inner_inputs_.token(machine_.workspace, slot));
  }

  // Calls `visit(stream, column)` for each panel of a bundle that holds outputs.
  template <class Visitor>
  void for_each_panel(int64_t bundle, const Visitor& visit) const {
    for (int stream = 0; stream < bundle_panels; ++stream) {
      if (const int64_t column = down_.packed().first_row(bundle, stream); column < output_.width) {
        visit(stream, column);
      }
    }
  }

  void multiply_outward(const Rows& rows, int64_t first_bundle, int64_t end_bundle,
                        int thread) const {
    for (int64_t bundle = first_bundle; bundle < end_bundle; ++bundle) {
      for_each_panel(bundle, [&](int /*stream*/, int64_t column) {
        for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
          std::fill_n(output_.row(row) + column, panel_rows, 0.0F);
        }
      });
    }
    const std::span<const ExpertGroups::Group> groups = groups_.groups();
    for (size_t index = 0; index < groups.size(); ++index) {
      for (int64_t bundle = first_bundle; bundle < end_bundle; ++bundle) {
        if (bundle + 1 == end_bundle && index + 1 < groups.size()) {
          down_.prefetch(first_bundle, groups[index + 1].expert);
        }
        add_shares(groups[index], bundle, thread);
      }
    }
  }

  void add_shares(const ExpertGroups::Group& group, int64_t bundle, int thread) const {
    const float* sums =
        down_.multiply({inner_inputs_, group.first, group.count, bundle, group.expert, thread});
    const float* bias = advanced(down_bias_, group.expert * output_.width);
    for (int64_t token = 0; token < group.count; ++token) {
      const ExpertGroups::Slot slot = groups_.slot(group.first + token);
      const float share = shares_scale_inputs_ ? 1 : slot.share;
      float* row = output_.row(slot.row);
      for_each_panel(bundle, [&](int stream, int64_t column) {
        add_scaled(sums + (stream * group.count + token) * panel_rows, share, row + column);
        if (bias != nullptr) {
          add_scaled(bias + column, share, row + column);
        }
      });
    }
  }

  static void add_scaled(const float* __restrict sums, float share, float* __restrict output) {
    for (int lane = 0; lane < panel_rows; ++lane) {
      output[lane] += sums[lane] * share;
    }
  }

  Machine& machine_;
  Buffer input_;
  Buffer output_;
  ExpertGroups groups_;
  BoundMatrix down_;
  const float* down_bias_;
  int64_t inner_stride_;
  PreparedInputs inner_inputs_;
  float limit_;
  bool shares_scale_inputs_;
  std::vector<Inward> inwards_;  // gate with up, or one each if their types differ or are clamped
  std::vector<Slab> slabs_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Experts& op) {
  return std::make_unique<ExpertsStep>(machine, node, op);
}

}  // namespace burro::cpu
