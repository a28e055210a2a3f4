#include "backends/cpu/steps/head_attention.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace burro::cpu {
namespace {

// About this many query rows make a task: their scores then stay in the first cache.
constexpr int64_t target_task_rows = 24;

// The first tokens of a task may lie before its last span.
int64_t tokens_before(const HeadTask& task, int64_t span) {
  return std::max<int64_t>(0, span * span_positions - task.tokens.front().position);
}

}  // namespace

HeadAttention::HeadAttention(Machine& machine, const Node& node, const ops::Attention& op)
    : machine_(machine),
      op_(op),
      shape_(machine.graph.caches[op.cache]),
      queries_(machine.workspace.buffer(op.queries)),
      output_(machine.workspace.buffer(node.outputs.front())),
      group_(queries_.width / (shape_.heads * shape_.key_size)),
      task_tokens_(std::max<int64_t>(1, target_task_rows / group_)),
      output_stride_(round_up(shape_.value_size, panel_rows)),
      kernel_(machine.kernels.attention(machine.cache.type())) {
  const int64_t floats = padded_rows(task_tokens_) * (shape_.key_size + score_stride + 1);
  machine.workspace.need_thread_scratch(byte_size(ElementType::f32, floats) +
                                        2 * partial_bytes(task_tokens_));
}

int64_t HeadAttention::partial_bytes(int64_t tokens) const {
  return byte_size(ElementType::f32, 2 * padded_rows(tokens) + tokens * group_ * output_stride_);
}

Partial HeadAttention::partial_at(std::byte* memory, int64_t tokens) const {
  auto* floats = reinterpret_cast<float*>(memory);
  return {floats, floats + padded_rows(tokens), floats + 2 * padded_rows(tokens)};
}

void HeadAttention::attend(const HeadTask& task, int thread) const {
  const Scratch memory = scratch(thread);
  load_queries(task, memory);
  start(task, memory.merged);
  for (int64_t span = 0; span < task.span_count(); ++span) {
    run_kernel(task, span, memory.span, memory);
    merge(task, span, memory.span, memory.merged);
  }
  finish(task, memory.merged);
}

void HeadAttention::start(const HeadTask& task, const Partial& merged) const {
  const int64_t rows = std::ssize(task.tokens) * group_;
  std::fill_n(merged.maxima, rows, -std::numeric_limits<float>::infinity());
  std::fill_n(merged.totals, rows, 0.0F);
  std::fill_n(merged.outputs, rows * output_stride_, 0.0F);
}

void HeadAttention::attend_span(const HeadTask& task, int64_t span, const Partial& result,
                                int thread) const {
  const Scratch memory = scratch(thread);
  load_queries(task, memory);
  run_kernel(task, span, result, memory);
}

void HeadAttention::merge(const HeadTask& task, int64_t span, const Partial& result,
                          const Partial& merged) const {
  for (int64_t row = tokens_before(task, span) * group_; row < std::ssize(task.tokens) * group_;
       ++row) {
    const float highest = std::max(merged.maxima[row], result.maxima[row]);
    const float kept = std::exp(merged.maxima[row] - highest);
    const float added = std::exp(result.maxima[row] - highest);
    merged.maxima[row] = highest;
    merged.totals[row] = merged.totals[row] * kept + result.totals[row] * added;
    float* sums = merged.outputs + row * output_stride_;
    std::transform(sums, sums + output_stride_, result.outputs + row * output_stride_, sums,
                   [=](float earlier, float later) { return earlier * kept + later * added; });
  }
}

void HeadAttention::finish(const HeadTask& task, const Partial& merged) const {
  for (int64_t row = 0; row < std::ssize(task.tokens) * group_; ++row) {
    const float* sums = merged.outputs + row * output_stride_;
    float* output = output_.row(task.first_token + row / group_);
    std::transform(sums, sums + shape_.value_size,
                   output + (task.head * group_ + row % group_) * shape_.value_size,
                   [factor = 1 / merged.totals[row]](float sum) { return sum * factor; });
  }
}

Work HeadAttention::work(const Rows& rows) const {
  const int64_t position_elements = shape_.heads * (shape_.key_size + shape_.value_size);
  Work total;
  for (const BatchRow& row : rows.all.subspan(rows.first, rows.count)) {
    const int64_t elements = (row.position + 1) * position_elements;
    const bool is_last = row.index + 1 == std::ssize(row.step->tokens);
    total.bytes += is_last ? byte_size(machine_.cache.type(), elements) : 0;
    total.products += elements * group_;
  }
  return total;
}

HeadAttention::Scratch HeadAttention::scratch(int thread) const {
  std::byte* partials = machine_.workspace.thread_scratch(thread);
  auto* queries = reinterpret_cast<float*>(partials + 2 * partial_bytes(task_tokens_));
  float* scores = queries + padded_rows(task_tokens_) * shape_.key_size;
  return {
      .queries = queries,
      .scores = scores,
      .visible = reinterpret_cast<int*>(scores + padded_rows(task_tokens_) * score_stride),
      .span = partial_at(partials, task_tokens_),
      .merged = partial_at(partials + partial_bytes(task_tokens_), task_tokens_),
  };
}

void HeadAttention::load_queries(const HeadTask& task, const Scratch& memory) const {
  const int64_t width = group_ * shape_.key_size;
  for (int64_t token = 0; token < std::ssize(task.tokens); ++token) {
    const float* queries = queries_.row(task.first_token + token) + task.head * width;
    std::transform(queries, queries + width, memory.queries + token * width,
                   [scale = op_.scale](float query) { return query * scale; });
  }
}

void HeadAttention::run_kernel(const HeadTask& task, int64_t span, const Partial& result,
                               const Scratch& memory) const {
  const std::span<const BatchRow> tokens = task.tokens.subspan(tokens_before(task, span));
  const int64_t first_row = tokens_before(task, span) * group_;
  for (int64_t token = 0; token < std::ssize(tokens); ++token) {
    const int64_t seen = tokens[token].position + 1 - span * span_positions;
    std::fill_n(memory.visible + token * group_, group_, std::min<int64_t>(span_positions, seen));
  }
  AttentionSpan work{
      .queries = memory.queries + first_row * shape_.key_size,
      .visible = memory.visible,
      .row_count = static_cast<int>(std::ssize(tokens) * group_),
      .key_size = shape_.key_size,
      .value_panels = output_stride_ / panel_rows,
      .scores = memory.scores,
      .maxima = result.maxima + first_row,
      .totals = result.totals + first_row,
      .outputs = result.outputs + first_row * output_stride_,
  };
  const BatchRow& last = tokens.back();
  const auto page_at = [&](int index) {
    return last.step
        ->pages[std::min<int64_t>(span * span_pages + index, last.position / page_tokens)];
  };
  for (int index = 0; index < span_pages; ++index) {
    work.keys[index] = machine_.cache.keys(page_at(index), op_.cache, task.head);
    work.values[index] = machine_.cache.values(page_at(index), op_.cache, task.head);
  }
  work.keys[span_pages] = machine_.cache.keys(page_at(span_pages), op_.cache, task.head);
  kernel_(work);
}

}  // namespace burro::cpu
