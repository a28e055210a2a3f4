// A task is one KV head for a few neighbouring tokens of one sequence. All the query heads that
// share the KV head are rows of the same products, so keys and values are read once for them all.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {
namespace {

// About this many query rows make a task: their scores then stay in the first cache.
constexpr int64_t target_task_rows = 24;

struct TokenTile {
  int64_t first;
  int64_t count;
};

// A softmax-weighted sum in progress, for each row of a task.
struct Partial {
  float* maxima;
  float* totals;
  float* outputs;
};

// One thread's memory for one task.
struct TaskScratch {
  float* queries;
  float* scores;
  int* visible;
  Partial span;
  Partial merged;
};

class AttentionStep final : public Step {
 public:
  AttentionStep(Machine& machine, const Node& node, const ops::Attention& op)
      : machine_(machine),
        op_(op),
        shape_(machine.graph.caches[op.cache]),
        queries_(machine.workspace.buffer(op.queries)),
        output_(machine.workspace.buffer(node.outputs.front())),
        group_(queries_.width / (shape_.heads * shape_.key_size)),
        tile_tokens_(std::max<int64_t>(1, target_task_rows / group_)),
        task_rows_(round_up(tile_tokens_ * group_, panel_rows)),
        output_stride_(round_up(shape_.value_size, panel_rows)),
        attend_(machine.cache.type() == ElementType::f32 ? machine.kernels.attend_floats
                                                         : machine.kernels.attend_halves) {
    tiles_.reserve(queries_.capacity);
    const int64_t row_floats = shape_.key_size + score_stride + 1 + 2 * (2 + output_stride_);
    machine.workspace.need_thread_scratch(byte_size(ElementType::f32, task_rows_ * row_floats));
  }

  void run(const Rows& rows) override {
    cut_into_tiles(rows);
    const int64_t tile_count = std::ssize(tiles_);
    machine_.team.for_each(shape_.heads * tile_count, [&](int64_t task, int thread) {
      const TokenTile& tile = tiles_[task % tile_count];
      attend(rows.all.subspan(tile.first, tile.count), tile.first, task / tile_count,
             scratch(thread));
    });
  }

 private:
  void cut_into_tiles(const Rows& rows) {
    tiles_.clear();
    for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
      if (tiles_.empty() || tiles_.back().count == tile_tokens_ ||
          rows.all[row].step != rows.all[row - 1].step) {
        tiles_.push_back({row, 0});
      }
      ++tiles_.back().count;
    }
  }

  TaskScratch scratch(int thread) const {
    auto* next = machine_.workspace.thread_scratch<float>(thread);
    const auto take = [&](int64_t width) { return std::exchange(next, next + task_rows_ * width); };
    return {
        .queries = take(shape_.key_size),
        .scores = take(score_stride),
        .visible = reinterpret_cast<int*>(take(1)),
        .span = {take(1), take(1), take(output_stride_)},
        .merged = {take(1), take(1), take(output_stride_)},
    };
  }

  void attend(std::span<const BatchRow> tokens, int64_t first_token, int64_t head,
              const TaskScratch& memory) const {
    const int64_t row_count = std::ssize(tokens) * group_;
    const int64_t query_width = group_ * shape_.key_size;
    for (int64_t token = 0; token < std::ssize(tokens); ++token) {
      const float* queries = queries_.row(first_token + token) + head * query_width;
      std::transform(queries, queries + query_width, memory.queries + token * query_width,
                     [scale = op_.scale](float query) { return query * scale; });
    }
    std::fill_n(memory.merged.maxima, row_count, -std::numeric_limits<float>::infinity());
    std::fill_n(memory.merged.totals, row_count, 0.0F);
    std::fill_n(memory.merged.outputs, row_count * output_stride_, 0.0F);

    for (int32_t start = 0; start <= tokens.back().position; start += span_positions) {
      // The first tokens of a tile may lie before its last span.
      const int64_t skipped = std::max(0, start - tokens.front().position);
      attend_span(tokens.subspan(skipped), skipped * group_, head, start, memory);
      for (int64_t row = skipped * group_; row < row_count; ++row) {
        merge(memory.span, memory.merged, row);
      }
    }
    for (int64_t row = 0; row < row_count; ++row) {
      const float* sums = memory.merged.outputs + row * output_stride_;
      float* output = output_.row(first_token + row / group_);
      std::transform(sums, sums + shape_.value_size,
                     output + (head * group_ + row % group_) * shape_.value_size,
                     [factor = 1 / memory.merged.totals[row]](float sum) { return sum * factor; });
    }
  }

  void attend_span(std::span<const BatchRow> tokens, int64_t first_row, int64_t head, int32_t start,
                   const TaskScratch& memory) const {
    for (int64_t token = 0; token < std::ssize(tokens); ++token) {
      const int visible = std::min(span_positions, tokens[token].position + 1 - start);
      std::fill_n(memory.visible + token * group_, group_, visible);
    }
    AttentionSpan span{
        .queries = memory.queries + first_row * shape_.key_size,
        .visible = memory.visible,
        .row_count = static_cast<int>(std::ssize(tokens) * group_),
        .key_size = shape_.key_size,
        .value_panels = output_stride_ / panel_rows,
        .scores = memory.scores,
        .maxima = memory.span.maxima + first_row,
        .totals = memory.span.totals + first_row,
        .outputs = memory.span.outputs + first_row * output_stride_,
    };
    const BatchRow& last = tokens.back();
    const auto page_at = [&](int index) {
      return last.step->pages[std::min(start / page_tokens + index, last.position / page_tokens)];
    };
    for (int index = 0; index < span_pages; ++index) {
      span.keys[index] = machine_.cache.keys(page_at(index), op_.cache, head);
      span.values[index] = machine_.cache.values(page_at(index), op_.cache, head);
    }
    span.keys[span_pages] = machine_.cache.keys(page_at(span_pages), op_.cache, head);
    attend_(span);
  }

  void merge(const Partial& span, const Partial& merged, int64_t row) const {
    const float highest = std::max(merged.maxima[row], span.maxima[row]);
    const float kept = std::exp(merged.maxima[row] - highest);
    const float added = std::exp(span.maxima[row] - highest);
    merged.maxima[row] = highest;
    merged.totals[row] = merged.totals[row] * kept + span.totals[row] * added;
    for (int64_t index = row * output_stride_; index < (row + 1) * output_stride_; ++index) {
      merged.outputs[index] = merged.outputs[index] * kept + span.outputs[index] * added;
    }
  }

  Machine& machine_;
  ops::Attention op_;
  CacheShape shape_;
  Buffer queries_;
  Buffer output_;
  int64_t group_;  // query heads for each KV head
  int64_t tile_tokens_;
  int64_t task_rows_;
  int64_t output_stride_;
  decltype(Kernels::attend_halves) attend_;
  std::vector<TokenTile> tiles_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Attention& op) {
  return std::make_unique<AttentionStep>(machine, node, op);
}

}  // namespace burro::cpu
