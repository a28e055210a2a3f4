#include "backends/cpu/cpu_backend.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backends/cpu/profiler.hpp"
#include "backends/cpu/steps/step.hpp"
#include "base/error.hpp"
#include "base/units.hpp"
#include "graph/passes/fuse.hpp"
#include "graph/passes/wanted_rows.hpp"

namespace burro::cpu {
namespace {

// Logits are wide, so the head computes this many rows at a time.
constexpr int64_t head_rows = 64;

// Up to this many tokens, a run waits for memory rather than for arithmetic.
constexpr int64_t most_decode_tokens = 4;

// The ragged axis that a node works along.
int64_t axis_of(const Graph& graph, const Node& node) {
  return node.outputs.empty() ? token_axis : graph.values[node.outputs.front()].shape.front();
}

// The head is the last product and what follows it, as long as all that works on wanted rows.
size_t find_head(const Graph& graph) {
  size_t first = graph.nodes.size();
  while (first > 0 && axis_of(graph, graph.nodes[first - 1]) == wanted_axis) {
    --first;
    if (std::holds_alternative<ops::Linear>(graph.nodes[first].op)) {
      break;
    }
  }
  return first;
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
            .batch = Batch(max_batch_tokens_),
            .workspace = Workspace(graph_, max_batch_tokens_, first_head_node_, head_rows),
            .cache = KvCache(graph_.caches, options.precise ? ElementType::f32 : options.cache_type,
                             kernels),
        } {
    for (const Node& node : graph_.nodes) {
      steps_.push_back(
          std::visit([&](const auto& op) { return make_step(machine_, node, op); }, node.op));
    }
    machine_.cache.reserve(pages_that_fit(options));
    machine_.workspace.allocate_scratch(team.size());
    machine_.weights.load(team);
  }

  int64_t max_batch_tokens() const override { return max_batch_tokens_; }
  int64_t page_count() const override { return machine_.cache.page_count(); }
  std::span<std::byte> page_memory(PageId page) override { return machine_.cache.page(page); }

  void run(std::span<const SequenceStep> batch, RowReceiver receive) override {
    machine_.batch.assign(batch, page_count());
    const bool is_decode = std::ssize(machine_.batch.rows(token_axis)) <= most_decode_tokens;
    machine_.team.use(is_decode ? machine_.tuning.decode_threads : machine_.tuning.prefill_threads);
    for (size_t node = 0; node < first_head_node_; ++node) {
      const std::span<const BatchRow> rows =
          machine_.batch.rows(axis_of(graph_, graph_.nodes[node]));
      if (!rows.empty()) {
        run_step(node, {rows, 0, std::ssize(rows)});
      }
    }
    const std::span<const BatchRow> wanted = machine_.batch.rows(wanted_axis);
    for (int64_t first = 0; first < std::ssize(wanted); first += head_rows) {
      run_head({wanted, first, std::min(head_rows, std::ssize(wanted) - first)}, receive);
    }
  }

  Profile profile(FunctionRef<void()> runs) override {
    profiler_.emplace(graph_, steps_);
    runs();
    return std::exchange(profiler_, std::nullopt)->profile();
  }

 private:
  void run_step(size_t node, const Rows& rows) {
    if (profiler_) {
      profiler_->run(node, rows);
    } else {
      steps_[node]->run(rows);
    }
  }

  int64_t pages_that_fit(const PlanOptions& options) const {
    const int64_t weights = machine_.weights.bytes();
    const int64_t scratch = machine_.workspace.bytes(machine_.team.size());
    const int64_t page = machine_.cache.page_bytes();
    const int64_t left = options.memory_bytes - weights - scratch;
    if (left < page) {
      fail(
          "the model needs {} for weights and {} to work in, but the memory budget is {}; free "
          "some memory, raise --memory, or use a smaller quantization",
          format_bytes(weights), format_bytes(scratch + page), format_bytes(options.memory_bytes));
    }
    return page == 0 ? options.page_count : std::min(options.page_count, left / page);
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
  Machine machine_;
  std::vector<StepPointer> steps_;
  std::optional<Profiler> profiler_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(ThreadTeam& team, const Kernels& kernels, const Tuning& tuning)
      : team_(team), kernels_(kernels), tuning_(tuning) {}

  std::unique_ptr<Plan> compile(Graph graph, const PlanOptions& options) override {
    narrow_to_wanted_rows(graph);
    fuse(graph);
    return std::make_unique<CpuPlan>(std::move(graph), options, kernels_, team_, tuning_);
  }

 private:
  ThreadTeam& team_;
  const Kernels& kernels_;
  const Tuning& tuning_;
};

}  // namespace
}  // namespace burro::cpu

namespace burro {

std::unique_ptr<Backend> make_cpu_backend(ThreadTeam& team, std::string_view instruction_set,
                                          const cpu::Tuning& tuning) {
  return std::make_unique<cpu::CpuBackend>(team, cpu::kernels_for(instruction_set), tuning);
}

}  // namespace burro
