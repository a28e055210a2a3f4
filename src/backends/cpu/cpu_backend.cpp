#include "backends/cpu/cpu_backend.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "backends/cpu/generic/plan.hpp"
#include "backends/cpu/profiler.hpp"
#include "backends/cpu/steps/step.hpp"
#include "graph/passes/placement.hpp"
#include "graph/passes/sparsity.hpp"

namespace burro::cpu {
namespace {

// Up to this many tokens, a run waits for memory rather than for arithmetic.
constexpr int64_t most_decode_tokens = 4;

[[noreturn]] StepPointer make_step(Machine& /*machine*/, const Node& /*node*/,
                                   const ops::Tensorwise& /*op*/) {
  throw std::logic_error("the generic tier has no rows for tokens");
}

class CpuPlan final : public Plan {
 public:
  CpuPlan(Graph graph, const PlanOptions& options, const Kernels& kernels, ThreadTeam& team,
          const Tuning& tuning)
      : graph_(std::move(graph)),
        max_batch_tokens_(options.max_batch_tokens),
        first_head_node_(find_head(graph_)),
        machine_{
            .graph = graph_,
            .kernels = kernels,
            .team = team,
            .tuning = tuning,
            .precise = options.precise,
            .pools = pools_,
            .batch = Batch(max_batch_tokens_, graph_.longest_window()),
            .workspace = Workspace(graph_, max_batch_tokens_, first_head_node_, head_rows),
            .cache = KvCache(graph_.caches, options.precise ? CacheType::f32 : options.cache_type,
                             kernels, pools_),
        } {
    for (const Node& node : graph_.nodes) {
      axes_.push_back(graph_.axis_of(node));
      steps_.push_back(
          std::visit([&](const auto& op) { return make_step(machine_, node, op); }, node.op));
      note_weights_of_last_step();
    }
  }

  Footprint footprint() const {
    return {.weight_bytes = machine_.weights.bytes(),
            .shared_weight_bytes = machine_.weights.bytes() - machine_.weights.expert_bytes(),
            .largest_step_bytes = largest_step_bytes_,
            .scratch_bytes = machine_.workspace.bytes(machine_.team.size()),
            .state = state_sizes()};
  }

  void load(const PlanOptions& options) {
    const StateSizes sizes = state_sizes();
    pools_[StateKind::page].reserve(options.page_count);
    pools_[StateKind::window_page].reserve(sizes.window > 0 ? options.window_page_count : 0);
    pools_[StateKind::slot].reserve(sizes.is_recurrent() ? options.slot_count : 0);
    machine_.workspace.allocate_scratch(machine_.team.size());
    machine_.weights.load(machine_.team, options.mapped);
  }

  int64_t max_batch_tokens() const override { return max_batch_tokens_; }
  StateSizes state_sizes() const override {
    return {{pools_[StateKind::page].piece_bytes(), pools_[StateKind::window_page].piece_bytes(),
             pools_[StateKind::slot].piece_bytes()},
            machine_.batch.window()};
  }
  int64_t capacity(StateKind kind) const override { return pools_[kind].count(); }
  std::span<std::byte> memory(StateKind kind, StateId id) override {
    return pools_[kind].piece(id);
  }
  void release(StateKind kind, StateId id) override { pools_[kind].release(id); }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    machine_.batch.assign(batch, pools_);
    clear_slots_of_new_sequences(batch);
    if (WeightPager* pager = machine_.weights.pager()) {
      pager->start_run();
    }
    const bool is_decode =
        machine_.batch.rows(token_axis).size() + machine_.batch.rows(source_axis).size() <=
        most_decode_tokens;
    machine_.team.use(is_decode ? machine_.tuning.decode_threads : machine_.tuning.prefill_threads);
    for (size_t node = 0; node < first_head_node_; ++node) {
      const std::span<const BatchRow> rows = machine_.batch.rows(axes_[node]);
      if (!rows.empty()) {
        run_step(node, {rows, 0, std::ssize(rows)});
      }
    }
    const std::span<const BatchRow> wanted = machine_.batch.rows(wanted_axis);
    for (int64_t first = 0; graph_.output != no_value && first < std::ssize(wanted);
         first += head_rows) {
      run_head({wanted, first, std::min(head_rows, std::ssize(wanted) - first)}, receive);
    }
  }

  Profile profile(FunctionRef<void()> runs) override {
    profiler_.emplace(graph_, steps_);
    runs();
    return std::exchange(profiler_, std::nullopt)->profile();
  }

 private:
  void note_weights_of_last_step() {
    std::vector<Slab>& slabs = slabs_.emplace_back();
    int64_t bytes = 0;
    for (const PackedMatrix* matrix : machine_.weights.take_requests()) {
      bytes += matrix->bytes();
      for (int64_t expert = 0; expert < matrix->experts(); ++expert) {
        slabs.push_back({matrix, expert});
      }
    }
    largest_step_bytes_ = std::max(largest_step_bytes_, bytes);
  }

  void run_step(size_t node, const Rows& rows) {
    WeightPager* pager = machine_.weights.pager();
    if (pager != nullptr && !steps_[node]->chooses_its_weights()) {
      pager->need(slabs_[node]);
    }
    if (profiler_) {
      profiler_->run(node, rows);
    } else {
      steps_[node]->run(rows);
    }
  }

  void clear_slots_of_new_sequences(std::span<const SequenceStep> batch) const {
    const StatePool& slots = pools_[StateKind::slot];
    for (const SequenceStep& step : batch) {
      if (step.start == 0 && slots.has(step.slot)) {
        std::ranges::fill(slots.piece(step.slot), std::byte{0});
      }
    }
  }

  void run_head(const Rows& rows, RowReceiver receive) {
    for (size_t node = first_head_node_; node < steps_.size(); ++node) {
      run_step(node, rows);
    }
    const Buffer output = machine_.workspace.buffer(graph_.output);
    for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
      const BatchRow& token = rows.all[row];
      receive(token.sequence, token.index, {output.row(row), static_cast<size_t>(output.width)});
    }
  }

  Graph graph_;
  int64_t max_batch_tokens_;
  size_t first_head_node_;
  StatePools pools_;
  Machine machine_;
  std::vector<StepPointer> steps_;
  std::vector<int64_t> axes_;             // by step
  std::vector<std::vector<Slab>> slabs_;  // by step: all that it may read
  int64_t largest_step_bytes_ = 0;
  std::optional<Profiler> profiler_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(ThreadTeam& team, const Kernels& kernels, const Tuning& tuning)
      : team_(team), kernels_(kernels), tuning_(tuning) {}

  Footprint measure(Graph graph, const PlanOptions& options) override {
    return arrange(std::move(graph), options)->footprint();
  }

  std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) override {
    std::unique_ptr<CpuPlan> plan = arrange(std::move(graph), options);
    plan->load(options);
    return plan;
  }

  std::unique_ptr<TensorPlan> compile_tensors(Graph graph,
                                              const TensorPlanOptions& options) override {
    return make_tensor_plan(std::move(graph), options, {kernels_, team_, tuning_}, constants_);
  }

 private:
  std::unique_ptr<CpuPlan> arrange(Graph graph, const PlanOptions& options) {
    burro::arrange(graph);
    // Gradients read the weights as panels.
    if (!options.precise && !graph.is_for_training()) {
      mark_sparse_products(graph);
    }
    return std::make_unique<CpuPlan>(std::move(graph), options, kernels_, team_, tuning_);
  }

  ThreadTeam& team_;
  const Kernels& kernels_;
  const Tuning& tuning_;
  SharedConstants constants_;
};

}  // namespace
}  // namespace burro::cpu

namespace burro {

std::unique_ptr<Backend> make_cpu_backend(ThreadTeam& team, std::string_view instruction_set,
                                          const cpu::Tuning& tuning) {
  return std::make_unique<cpu::CpuBackend>(team, cpu::kernels_for(instruction_set), tuning);
}

}  // namespace burro
