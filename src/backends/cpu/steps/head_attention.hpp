#pragma once

#include <cstdint>
#include <span>

#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {

// One KV head for some neighbouring tokens of one sequence. All the query heads that share it are
// rows of the same products, so its keys and values are read once for them all.
struct HeadTask {
  std::span<const BatchRow> tokens;
  int64_t first_token;  // the row of tokens.front() in the queries and in the output
  int64_t head;
};

// Positions or spans, up to but not including the end.
struct Extent {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

// A softmax-weighted sum over some positions, for each row of a task.
struct Partial {
  float* maxima;
  float* totals;
  float* outputs;
};

// The arithmetic of an attention op. Its bits depend only on spans being merged from left to right,
// not on who computes them or when.
class HeadAttention {
 public:
  HeadAttention(Machine& machine, const Node& node, const ops::Attention& op);

  int64_t heads() const { return shape_.heads; }
  int64_t most_task_tokens() const { return task_tokens_; }

  // Those that any of the task's tokens sees.
  Extent spans(const HeadTask& task) const;

  // A partial for `tokens` tokens takes whole cache lines, and lies at `memory`.
  int64_t partial_bytes(int64_t tokens) const;
  Partial partial_at(std::byte* memory, int64_t tokens) const;

  // The whole task, on one thread.
  void attend(const HeadTask& task, int thread) const;

  // The same in pieces.
  void start(const HeadTask& task, const Partial& merged) const;
  void attend_span(const HeadTask& task, int64_t span, const Partial& result, int thread) const;
  void merge(const HeadTask& task, int64_t span, const Partial& result,
             const Partial& merged) const;
  void finish(const HeadTask& task, const Partial& merged) const;

  Work work(const Rows& rows) const;

 private:
  struct Scratch {
    float* queries;
    float* scores;
    float* biases;
    int* begins;
    int* ends;
    std::byte* widened;
    Partial span;
    Partial merged;
  };

  int64_t padded_rows(int64_t tokens) const { return round_up(tokens * group_, panel_rows); }
  int64_t widened_bytes() const;
  Extent seen_by(const BatchRow& token) const;
  Extent tokens_that_see(const HeadTask& task, int64_t span) const;
  Scratch scratch(int thread) const;
  void load_masks(const HeadTask& task, int64_t span, const Scratch& memory) const;
  void load_biases(const BatchRow& token, int64_t head, int64_t span, float* biases) const;
  void find_pages(const HeadTask& task, int64_t span, AttentionSpan& work) const;
  float* outputs_of(const HeadTask& task, int64_t token) const;
  void load_queries(const HeadTask& task, const Scratch& memory) const;
  void run_kernel(const HeadTask& task, int64_t span, const Partial& result,
                  const Scratch& memory) const;

  Machine& machine_;
  ops::Attention op_;
  CacheShape shape_;
  Buffer queries_;
  Buffer output_;
  int64_t group_;  // query heads for each KV head
  int64_t task_tokens_;
  int64_t output_stride_;
  const float* distance_biases_;
  const float* sinks_;
  AttentionKernel kernel_;
};

}  // namespace burro::cpu
