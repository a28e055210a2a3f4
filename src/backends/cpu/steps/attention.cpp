// Shares attention among the threads: by head and tile of tokens, or, when a decode step has too
// few of those, by span as well.

#include <algorithm>
#include <vector>

#include "backends/cpu/steps/head_attention.hpp"

namespace burro::cpu {
namespace {

// With fewer tasks than this for each thread, some would stand idle for much of the step.
constexpr int64_t enough_tasks_per_thread = 4;

// The spans of one task that are computed before they are merged. It bounds the scratch.
constexpr int64_t wave_spans = 32;

struct TokenTile {
  int64_t first;
  int64_t count;
};

class AttentionStep final : public Step {
 public:
  AttentionStep(Machine& machine, const Node& node, const ops::Attention& op)
      : machine_(machine),
        attention_(machine, node, op),
        enough_tasks_(enough_tasks_per_thread * machine.team.size()) {
    tiles_.reserve(machine.workspace.buffer(op.queries).capacity);
    machine.workspace.need_shared_scratch(enough_tasks_ * (wave_spans + 1) *
                                          attention_.partial_bytes(1));
  }

  void run(const Rows& rows) override {
    cut_into_tiles(rows);
    const int64_t tasks = attention_.heads() * std::ssize(tiles_);
    const bool is_decode = std::ssize(tiles_) == rows.count;
    if (is_decode && tasks < enough_tasks_ && machine_.team.size() > 1 && most_spans(rows) > 1) {
      run_by_span(rows, tasks);
      return;
    }
    machine_.team.for_each(
        tasks, [&](int64_t index, int thread) { attention_.attend(task(rows, index), thread); });
  }

  Work work(const Rows& rows) const override { return attention_.work(rows); }

 private:
  void cut_into_tiles(const Rows& rows) {
    tiles_.clear();
    for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
      if (tiles_.empty() || tiles_.back().count == attention_.most_task_tokens() ||
          rows.all[row].step != rows.all[row - 1].step) {
        tiles_.push_back({row, 0});
      }
      ++tiles_.back().count;
    }
  }

  HeadTask task(const Rows& rows, int64_t index) const {
    const TokenTile& tile = tiles_[index % std::ssize(tiles_)];
    return {rows.all.subspan(tile.first, tile.count), tile.first, index / std::ssize(tiles_)};
  }

  int64_t most_spans(const Rows& rows) const {
    int64_t most = 0;
    for (int64_t tile = 0; tile < std::ssize(tiles_); ++tile) {
      most = std::max(most, attention_.spans(task(rows, tile)).size());
    }
    return most;
  }

  // A task has one for each span of a wave, and then its merged one.
  Partial partial(int64_t task_index, int64_t number) const {
    const int64_t offset = (task_index * (wave_spans + 1) + number) * attention_.partial_bytes(1);
    return attention_.partial_at(machine_.workspace.shared_scratch() + offset, 1);
  }

  void run_by_span(const Rows& rows, int64_t tasks) {
    const int64_t spans = most_spans(rows);
    for (int64_t first = 0; first < spans; first += wave_spans) {
      const int64_t count = std::min(wave_spans, spans - first);
      machine_.team.for_each(tasks * count, [&](int64_t index, int thread) {
        const HeadTask head = task(rows, index / count);
        const Extent own = attention_.spans(head);
        if (const int64_t span = own.begin + first + index % count; span < own.end) {
          attention_.attend_span(head, span, partial(index / count, index % count), thread);
        }
      });
      machine_.team.for_each(tasks, [&](int64_t index, int /*thread*/) {
        merge_wave(task(rows, index), index, first);
      });
    }
  }

  void merge_wave(const HeadTask& head, int64_t index, int64_t spans_done) const {
    const Partial merged = partial(index, wave_spans);
    if (spans_done == 0) {
      attention_.start(head, merged);
    }
    const Extent own = attention_.spans(head);
    const int64_t first_span = own.begin + spans_done;
    const int64_t end = std::min(first_span + wave_spans, own.end);
    for (int64_t span = first_span; span < end; ++span) {
      attention_.merge(head, span, partial(index, span - first_span), merged);
    }
    attention_.finish(head, merged);
  }

  Machine& machine_;
  HeadAttention attention_;
  int64_t enough_tasks_;
  std::vector<TokenTile> tiles_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& node, const ops::Attention& op) {
  return std::make_unique<AttentionStep>(machine, node, op);
}

}  // namespace burro::cpu
