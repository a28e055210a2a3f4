#include "backends/cpu/steps/head_attention.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace burro::cpu {
namespace {

// About this many query rows make a task: their scores then stay in the first cache.
constexpr int64_t target_task_rows = 24;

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
      distance_biases_(machine.weights.vector(machine.graph, op.distance_biases)),
      sinks_(machine.weights.vector(machine.graph, op.sinks)),
      kernel_(machine.kernels.attention(machine.cache.type())) {
  const int64_t floats = padded_rows(task_tokens_) * (shape_.key_size + 2 * (score_stride + 1));
  machine.workspace.need_thread_scratch(byte_size(ElementType::f32, floats) +
                                        2 * partial_bytes(task_tokens_) + widened_bytes());
}

Extent HeadAttention::spans(const HeadTask& task) const {
  return {seen_by(task.tokens.front()).begin / span_positions,
          divide_rounding_up(seen_by(task.tokens.back()).end, span_positions)};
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
  for (int64_t token = 0; token < std::ssize(task.tokens); ++token) {
    prefetch_floats(outputs_of(task, token), group_ * shape_.value_size);
  }
  start(task, memory.merged);
  const Extent all = spans(task);
  for (int64_t span = all.begin; span < all.end; ++span) {
    run_kernel(task, span, memory.span, memory);
    merge(task, span, memory.span, memory.merged);
  }
  finish(task, memory.merged);
}

void HeadAttention::start(const HeadTask& task, const Partial& merged) const {
  const int64_t rows = std::ssize(task.tokens) * group_;
  for (int64_t row = 0; row < rows; ++row) {
    merged.maxima[row] = sinks_ != nullptr ? sinks_[task.head * group_ + row % group_]
                                           : -std::numeric_limits<float>::infinity();
  }
  std::fill_n(merged.totals, rows, sinks_ != nullptr ? 1.0F : 0.0F);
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
  const Extent tokens = tokens_that_see(task, span);
  for (int64_t row = tokens.begin * group_; row < tokens.end * group_; ++row) {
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
    float* sums = merged.outputs + row * output_stride_;
    machine_.cache.turn(sums, shape_.value_size, 1);
    std::transform(sums, sums + shape_.value_size,
                   outputs_of(task, row / group_) + row % group_ * shape_.value_size,
                   [factor = 1 / merged.totals[row]](float sum) { return sum * factor; });
  }
}

Work HeadAttention::work(const Rows& rows) const {
  const int64_t position_elements = shape_.heads * (shape_.key_size + shape_.value_size);
  Work total;
  for (const BatchRow& row : rows.all.subspan(rows.first, rows.count)) {
    const int64_t elements = seen_by(row).size() * position_elements;
    const bool is_last = row.index + 1 == std::ssize(row.step->tokens);
    total.bytes += is_last ? elements * bits_of(machine_.cache.type()) / 8 : 0;
    total.products += elements * group_;
  }
  return total;
}

int64_t HeadAttention::widened_bytes() const {
  const int64_t position_bytes = shape_.key_size + output_stride_ + 2 * sizeof(float);
  return machine_.cache.type() == CacheType::q4 ? span_positions * position_bytes : 0;
}

Extent HeadAttention::seen_by(const BatchRow& token) const {
  if (op_.reach == Reach::earlier) {
    return {window_start(token.position, shape_.window), token.position + 1};
  }
  if (op_.reach == Reach::chunk) {
    return {token.position / shape_.window * shape_.window, token.position + 1};
  }
  const SequenceStep& step = *token.step;
  const int64_t end = op_.reach == Reach::source ? std::ssize(step.source.tokens)
                                                 : step.start + std::ssize(step.tokens);
  if (op_.radius == 0) {
    return {0, end};
  }
  return {std::max<int64_t>(0, token.position - op_.radius),
          std::min(end, token.position + op_.radius + 1)};
}

// A task's first tokens may lie before a span, and the windows of its last ones after it.
Extent HeadAttention::tokens_that_see(const HeadTask& task, int64_t span) const {
  Extent tokens{0, std::ssize(task.tokens)};
  while (seen_by(task.tokens[tokens.begin]).end <= span * span_positions) {
    ++tokens.begin;
  }
  while (seen_by(task.tokens[tokens.end - 1]).begin >= (span + 1) * span_positions) {
    --tokens.end;
  }
  return tokens;
}

HeadAttention::Scratch HeadAttention::scratch(int thread) const {
  std::byte* partials = machine_.workspace.thread_scratch(thread);
  auto* queries = reinterpret_cast<float*>(partials + 2 * partial_bytes(task_tokens_));
  float* scores = queries + padded_rows(task_tokens_) * shape_.key_size;
  float* biases = scores + padded_rows(task_tokens_) * score_stride;
  auto* begins = reinterpret_cast<int*>(biases + padded_rows(task_tokens_) * score_stride);
  return {
      .queries = queries,
      .scores = scores,
      .biases = biases,
      .begins = begins,
      .ends = begins + padded_rows(task_tokens_),
      .widened = reinterpret_cast<std::byte*>(begins + 2 * padded_rows(task_tokens_)),
      .span = partial_at(partials, task_tokens_),
      .merged = partial_at(partials + partial_bytes(task_tokens_), task_tokens_),
  };
}

float* HeadAttention::outputs_of(const HeadTask& task, int64_t token) const {
  return output_.row(task.first_token + token) + task.head * group_ * shape_.value_size;
}

void HeadAttention::load_queries(const HeadTask& task, const Scratch& memory) const {
  const int64_t width = group_ * shape_.key_size;
  for (int64_t token = 0; token < std::ssize(task.tokens); ++token) {
    const float* queries = queries_.row(task.first_token + token) + task.head * width;
    std::transform(queries, queries + width, memory.queries + token * width,
                   [scale = op_.scale](float query) { return query * scale; });
  }
  machine_.cache.turn(memory.queries, shape_.key_size, std::ssize(task.tokens) * group_);
}

void HeadAttention::load_masks(const HeadTask& task, int64_t span, const Scratch& memory) const {
  int64_t row = 0;
  for (const BatchRow& token : task.tokens) {
    const Extent seen = seen_by(token);
    const int64_t offset = span * span_positions;
    std::fill_n(memory.begins + row, group_, std::max<int64_t>(0, seen.begin - offset));
    std::fill_n(memory.ends + row, group_, std::min<int64_t>(span_positions, seen.end - offset));
    for (int64_t head = 0; distance_biases_ != nullptr && head < group_; ++head) {
      load_biases(token, task.head * group_ + head, span,
                  memory.biases + (row + head) * score_stride);
    }
    row += group_;
  }
}

void HeadAttention::load_biases(const BatchRow& token, int64_t head, int64_t span,
                                float* biases) const {
  const int64_t columns = machine_.graph.constant(op_.distance_biases).columns();
  const int64_t offset = span * span_positions;
  const int64_t count = std::min<int64_t>(span_positions, seen_by(token).end - offset);
  for (int64_t index = 0; index < count; ++index) {
    const int64_t column = columns / 2 + offset + index - token.position;
    biases[index] = distance_biases_[head * columns + std::clamp<int64_t>(column, 0, columns - 1)];
  }
}

// In the place of a page that no token sees stands the nearest that one does.
void HeadAttention::find_pages(const HeadTask& task, int64_t span, AttentionSpan& work) const {
  const std::span<const PageId> table =
      machine_.cache.table(*task.tokens.front().step, op_.cache, op_.reach == Reach::source);
  const int64_t first = seen_by(task.tokens.front()).begin / page_tokens;
  const int64_t last = (seen_by(task.tokens.back()).end - 1) / page_tokens;
  const auto page_at = [&](int index) {
    return table[std::clamp(span * span_pages + index, first, last)];
  };
  for (int index = 0; index < span_pages; ++index) {
    work.keys[index] = machine_.cache.keys(page_at(index), op_.cache, task.head);
    work.values[index] = machine_.cache.values(page_at(index), op_.cache, task.head);
  }
  work.keys[span_pages] = machine_.cache.keys(page_at(span_pages), op_.cache, task.head);
}

void HeadAttention::run_kernel(const HeadTask& task, int64_t span, const Partial& result,
                               const Scratch& memory) const {
  const Extent tokens = tokens_that_see(task, span);
  const HeadTask part{task.tokens.subspan(tokens.begin, tokens.size()),
                      task.first_token + tokens.begin, task.head};
  const int64_t first_row = tokens.begin * group_;
  load_masks(part, span, memory);
  AttentionSpan work{
      .queries = memory.queries + first_row * shape_.key_size,
      .begins = memory.begins,
      .ends = memory.ends,
      .row_count = static_cast<int>(tokens.size() * group_),
      .key_size = shape_.key_size,
      .value_panels = output_stride_ / panel_rows,
      .cap = op_.cap,
      .biases = distance_biases_ != nullptr ? memory.biases : nullptr,
      .scores = memory.scores,
      .widened = memory.widened,
      .maxima = result.maxima + first_row,
      .totals = result.totals + first_row,
      .outputs = result.outputs + first_row * output_stride_,
  };
  find_pages(part, span, work);
  kernel_(work);
}

}  // namespace burro::cpu
