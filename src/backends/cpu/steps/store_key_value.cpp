#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {
namespace {

class StoreStep final : public Step {
 public:
  StoreStep(Machine& machine, const ops::StoreKeyValue& op)
      : machine_(machine),
        cache_(op.cache),
        shape_(machine.graph.caches[op.cache]),
        is_source_(machine.graph.values[op.keys].shape.front() == source_axis),
        keys_(machine.workspace.buffer(op.keys)),
        values_(machine.workspace.buffer(op.values)) {
    machine.workspace.need_thread_scratch(2 * std::max(keys_.stride, values_.stride));
  }

  // By head, not by row: neighbouring positions' keys share cache lines.
  void run(const Rows& rows) override {
    machine_.team.for_each(shape_.heads, [&](int64_t head, int thread) {
      const int64_t end = rows.first + rows.count;
      for (int64_t row = rows.first; row < end; ++row) {
        if (row + rows_ahead < end) {
          prefetch_floats(key(row + rows_ahead, head), shape_.key_size);
          prefetch_floats(value(row + rows_ahead, head), shape_.value_size);
        }
        const BatchRow& token = rows.all[row];
        const PageId page =
            machine_.cache.table(*token.step, cache_, is_source_)[token.position / page_tokens];
        machine_.cache.store({page, token.position % page_tokens, cache_, head}, key(row, head),
                             value(row, head), machine_.workspace.thread_scratch(thread));
      }
    });
  }

 private:
  static constexpr int64_t rows_ahead = 8;

  const float* key(int64_t row, int64_t head) const {
    return keys_.row(row) + head * shape_.key_size;
  }

  const float* value(int64_t row, int64_t head) const {
    return values_.row(row) + head * shape_.value_size;
  }

  Machine& machine_;
  CacheId cache_;
  CacheShape shape_;
  bool is_source_;
  Buffer keys_;
  Buffer values_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& /*node*/, const ops::StoreKeyValue& op) {
  return std::make_unique<StoreStep>(machine, op);
}

}  // namespace burro::cpu
