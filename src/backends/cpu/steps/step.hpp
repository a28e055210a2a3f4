#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backends/cpu/batch.hpp"
#include "backends/cpu/kernels.hpp"
#include "backends/cpu/kv_cache.hpp"
#include "backends/cpu/weights/weight_store.hpp"
#include "backends/cpu/workspace.hpp"
#include "base/arithmetic.hpp"
#include "graph/graph.hpp"
#include "graph/profile.hpp"
#include "platform/thread_team.hpp"

namespace burro::cpu {

// What all the steps of one plan share.
struct Machine {
  const Graph& graph;
  const Kernels& kernels;
  ThreadTeam& team;
  const Tuning& tuning;
  bool precise;
  StatePools& pools;
  Batch batch;
  Workspace workspace;
  KvCache cache;
  WeightStore weights;

  // Fails if the weight's type has none.
  MatrixKernels matrix_kernels(ValueId weight) const;

  float* recurrent_state(StateId slot, int64_t offset) const {
    return reinterpret_cast<float*>(pools[StateKind::slot].piece(slot).data() + offset);
  }
};

// A norm with its weights and its kernel.
class BoundNorm {
 public:
  BoundNorm(Machine& machine, const ops::Norm& norm);

  void operator()(const float* input, int64_t width, float* output) const;

 private:
  decltype(Kernels::normalize) kernel_;
  NormSettings settings_;
  bool has_row_weights_;
};

// Some consecutive rows of a node's ragged axis.
struct Rows {
  std::span<const BatchRow> all;
  int64_t first;
  int64_t count;
};

// One node, bound to its memory and kernels. It shares its work among the team.
class Step {
 public:
  virtual ~Step() = default;
  virtual void run(const Rows& rows) = 0;

  // Whether the step tells the pager itself which of its matrices it is about to read.
  virtual bool chooses_its_weights() const { return false; }

  // For a profile: what sets the step apart from others of its op, and what the last run had to do.
  virtual std::string details() const { return {}; }
  virtual Work work(const Rows& /*rows*/) const { return {}; }
};

using StepPointer = std::unique_ptr<Step>;

// One for each op. `node` is the op's own.
StepPointer make_step(Machine& machine, const Node& node, const ops::Tokens& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Positions& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Segments& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Gather& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::MatMul& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::MatMulByHead& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Norm& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::RotationTable& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Rope& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Temperature& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::StoreKeyValue& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Attention& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Route& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Experts& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::CausalConvolution& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::GatedScan& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::SelectiveScan& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::WkvScan& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Pool& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Slice& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::JoinHeads& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::SumHeads& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Add& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Subtract& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Multiply& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::SoftCap& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Clamp& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Activate& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::SelectWanted& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::AdapterScale& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Training& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Linear& op);
StepPointer make_step(Machine& machine, const Node& node, const ops::Handover& op);

// For an optional vector.
inline const float* advanced(const float* vector, int64_t count) {
  return vector == nullptr ? nullptr : vector + count;
}

// For a part of a row, which the processor cannot foresee and another core may hold.
[[gnu::always_inline]] inline void prefetch_floats(const float* first, int64_t count) {
  for (int64_t index = 0; index < count; index += line_bytes / sizeof(float)) {
    __builtin_prefetch(first + index);
  }
}

// Calls `work(row, thread)` for each row, in groups large enough to be worth handing to a thread.
template <class Work>
void for_each_row(ThreadTeam& team, const Rows& rows, const Work& work) {
  constexpr int64_t group_rows = 4;
  team.for_each(divide_rounding_up(rows.count, group_rows), [&](int64_t group, int thread) {
    const int64_t end = rows.first + std::min(rows.count, (group + 1) * group_rows);
    for (int64_t row = rows.first + group * group_rows; row < end; ++row) {
      work(row, thread);
    }
  });
}

}  // namespace burro::cpu
