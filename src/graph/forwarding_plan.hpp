#pragma once

#include <memory>
#include <utility>

#include "graph/plan.hpp"

namespace burro {

// The base of a plan that has another one's state, and only runs it in its own way.
class ForwardingPlan : public Plan {
 public:
  explicit ForwardingPlan(std::unique_ptr<Plan> plan) : plan_(std::move(plan)) {}

  int64_t max_batch_tokens() const override { return plan_->max_batch_tokens(); }
  StateSizes state_sizes() const override { return plan_->state_sizes(); }
  int64_t capacity(StateKind kind) const override { return plan_->capacity(kind); }
  std::span<std::byte> memory(StateKind kind, StateId id) override {
    return plan_->memory(kind, id);
  }
  void copy(StateKind kind, StateId source, StateId target) override {
    plan_->copy(kind, source, target);
  }
  void release(StateKind kind, StateId id) override { plan_->release(kind, id); }
  Profile profile(FunctionRef<void()> runs) override { return plan_->profile(runs); }

 protected:
  Plan& inner() const { return *plan_; }

 private:
  std::unique_ptr<Plan> plan_;
};

}  // namespace burro
