#include "backends/cpu/steps/step.hpp"

namespace burro::cpu {
namespace {

class StoreStep final : public Step {
 public:
  StoreStep(Machine& machine, const ops::StoreKeyValue& op)
      : machine_(machine),
        cache_(op.cache),
        shape_(machine.graph.caches[op.cache]),
        keys_(machine.workspace.buffer(op.keys)),
        values_(machine.workspace.buffer(op.values)),
        padded_key_size_(round_up(shape_.key_size, panel_rows)) {
    const int64_t halves = padded_key_size_ + round_up(shape_.value_size, panel_rows);
    machine.workspace.need_thread_scratch(byte_size(ElementType::f16, halves));
  }

  // By head, not by row: neighbouring positions' keys share cache lines.
  void run(const Rows& rows) override {
    machine_.team.for_each(shape_.heads, [&](int64_t head, int thread) {
      for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
        store(rows.all[row], head, keys_.row(row) + head * shape_.key_size,
              values_.row(row) + head * shape_.value_size, thread);
      }
    });
  }

 private:
  void store(const BatchRow& token, int64_t head, const float* key, const float* value,
             int thread) const {
    const PageId page = token.step->pages[token.position / page_tokens];
    const int slot = token.position % page_tokens;
    if (machine_.cache.type() == ElementType::f32) {
      machine_.cache.store(page, slot, cache_, head, key, value);
      return;
    }
    auto* key_halves = machine_.workspace.thread_scratch<uint16_t>(thread);
    uint16_t* value_halves = key_halves + padded_key_size_;
    machine_.kernels.to_halves(key, shape_.key_size, key_halves);
    machine_.kernels.to_halves(value, shape_.value_size, value_halves);
    machine_.cache.store(page, slot, cache_, head, key_halves, value_halves);
  }

  Machine& machine_;
  CacheId cache_;
  CacheShape shape_;
  Buffer keys_;
  Buffer values_;
  int64_t padded_key_size_;
};

}  // namespace

StepPointer make_step(Machine& machine, const Node& /*node*/, const ops::StoreKeyValue& op) {
  return std::make_unique<StoreStep>(machine, op);
}

}  // namespace burro::cpu
