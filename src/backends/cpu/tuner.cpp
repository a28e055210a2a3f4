#include "backends/cpu/tuner.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "backends/cpu/ceilings.hpp"
#include "backends/cpu/cpu_backend.hpp"
#include "base/progress.hpp"
#include "base/stopwatch.hpp"
#include "graph/builder.hpp"

namespace burro::cpu {
namespace {

constexpr int rounds = 9;
constexpr double clear_gain = 1.03;

constexpr int64_t prefill_tokens = 512;
constexpr int64_t longest_short_batch = 24;

// For the plan of long batches, for scratch, and for a last layer that overshoots.
constexpr int64_t reserved_bytes = int64_t{128} << 20;

struct Knob {
  int64_t Tuning::*setting;
  std::vector<int64_t> candidates;
  std::vector<int64_t> batches;  // the sizes that it matters for
};

// The two take turns, and the middle ratio counts, since a machine's speed drifts.
double gain(const Tuning& before, const Tuning& after, std::span<const int64_t> batches,
            BatchTimer timer) {
  std::array<double, rounds> ratios{};
  for (double& ratio : ratios) {
    for (const int64_t tokens : batches) {
      const double seconds_before = timer(before, tokens);
      ratio += seconds_before / timer(after, tokens) / std::ssize(batches);
    }
  }
  std::ranges::sort(ratios);
  return ratios[rounds / 2];
}

// Twice, so that one lucky measurement is not stored for good.
bool is_clearly_faster(const Tuning& before, const Tuning& after, const Knob& knob,
                       BatchTimer timer) {
  const auto wins = [&] { return gain(before, after, knob.batches, timer) > clear_gain; };
  return before != after && wins() && wins();
}

// Bytes below 64 are valid blocks of every type.
class ArbitraryRows final : public RowSource {
 public:
  explicit ArbitraryRows(int64_t row_bytes) : row_bytes_(row_bytes) {}

  std::span<const std::byte> read(int64_t first_row, int64_t row_count,
                                  std::vector<std::byte>& scratch) const override {
    scratch.resize(row_count * row_bytes_);
    std::ranges::generate(scratch, [next = first_row]() mutable { return std::byte(next++ % 61); });
    return scratch;
  }

  void release(int64_t /*first_row*/, int64_t /*row_count*/) const override {}

 private:
  int64_t row_bytes_;
};

// Feed-forward layers of a small model in the commonest types, with at least one.
Graph trial_graph(int64_t weight_bytes) {
  constexpr int64_t width = 2048;
  constexpr int64_t inner_width = 8192;
  GraphBuilder builder;
  const auto matrix = [&](ElementType type, int64_t rows, int64_t columns) {
    const Weight weight("trial", type, {rows, columns},
                        std::make_shared<ArbitraryRows>(byte_size(type, columns)));
    weight_bytes -= weight.bytes();
    return builder.constant(weight);
  };
  ValueId rows = builder.gather(matrix(ElementType::q4_k, 1, width), builder.tokens());
  do {
    rows = builder.matmul(rows, matrix(ElementType::q4_k, inner_width, width));
    rows = builder.matmul(rows, matrix(ElementType::q6_k, width, inner_width));
  } while (weight_bytes > 0);
  return builder.finish(builder.matmul(rows, matrix(ElementType::q4_k, 1, width)));
}

double time_batch(Plan& plan, int64_t count) {
  static constexpr std::array<Token, prefill_tokens> tokens{};
  static constexpr std::array<PageId, prefill_tokens / page_tokens> pages{};
  const SequenceStep step{std::span(tokens).first(count), 0, pages, count};
  const Stopwatch stopwatch;
  plan.run({&step, 1}, [](int, int64_t, std::span<const float>) {});
  return stopwatch.seconds();
}

}  // namespace

TuningResult search_tuning(const Tuning& start, std::span<const int64_t> thread_counts,
                           BatchTimer timer) {
  const std::vector<int64_t> threads(thread_counts.begin(), thread_counts.end());
  const std::vector<int64_t> prefill{prefill_tokens};
  const std::vector<int64_t> decode{1};
  const std::vector<Knob> knobs{
      {&Tuning::decode_threads, threads, decode},
      {&Tuning::prefetch_bytes, {256, 512, 896, 1536, 2048, 2560, 4096}, decode},
      {&Tuning::prefill_threads, threads, prefill},
      {&Tuning::group_tokens, {32, 64, 128, most_group_tokens}, prefill},
      {&Tuning::streamed_tokens, {4, 8, 16, longest_short_batch}, {8, 16, longest_short_batch}},
  };
  Progress progress("tuning", std::ssize(knobs), Progress::Unit::items);
  Tuning best = start;
  for (const Knob& knob : knobs) {
    for (const int64_t value : knob.candidates) {
      Tuning candidate = best;
      candidate.*knob.setting = value;
      if (is_clearly_faster(best, candidate, knob, timer)) {
        best = candidate;
      }
    }
    progress.advance();
  }
  if (best == start) {
    return {best};
  }
  return {best, gain(start, best, prefill, timer), gain(start, best, decode, timer)};
}

TuningResult tune(ThreadTeam& team, std::string_view instruction_set, const Tuning& start,
                  std::span<const int64_t> thread_counts, int64_t memory_bytes) {
  Tuning current = start;
  const std::unique_ptr<Backend> backend = make_cpu_backend(team, instruction_set, current);
  const auto compile = [&](int64_t weight_bytes, int64_t tokens) {
    return backend->compile(trial_graph(weight_bytes),
                            {.max_batch_tokens = tokens, .page_count = 1});
  };
  // Short batches wait for memory, so their weights must not fit in a cache.
  const auto short_plan =
      compile(std::min(uncached_bytes, memory_bytes - reserved_bytes), longest_short_batch);
  const auto long_plan = compile(0, prefill_tokens);
  return search_tuning(start, thread_counts, [&](const Tuning& tuning, int64_t tokens) {
    current = tuning;
    return time_batch(tokens > longest_short_batch ? *long_plan : *short_plan, tokens);
  });
}

}  // namespace burro::cpu
