#include "text/template/jinja/budget.hpp"

#include "base/error.hpp"

namespace burro::jinja {
namespace {

constexpr size_t bytes_per_step = 32;

thread_local Budget* current = nullptr;

}  // namespace

Budget::Budget(int64_t steps) : step_limit_(steps) {
  current = this;
}

Budget::~Budget() {
  current = nullptr;
}

void Budget::spend(int64_t steps) {
  if (current == nullptr) {
    return;
  }
  current->steps_ += steps;
  if (current->steps_ > current->step_limit_) {
    fail("the template did not finish within the limit of {} steps", current->step_limit_);
  }
}

void Budget::spend_on_bytes(size_t bytes) {
  spend(1 + bytes / bytes_per_step);
}

Budget::Level::Level() {
  spend();
  if (current != nullptr && ++current->depth_ > max_evaluation_depth) {
    fail("recursion is deeper than the limit of {} levels", max_evaluation_depth);
  }
}

Budget::Level::~Level() {
  if (current != nullptr) {
    --current->depth_;
  }
}

Budget::Memory::Memory() : budget_(current) {}

Budget::Memory::~Memory() {
  if (budget_ != nullptr) {
    budget_->memory_bytes_ -= bytes_;
  }
}

void Budget::Memory::add(size_t bytes) {
  if (budget_ == nullptr) {
    return;
  }
  if (budget_->memory_bytes_ + bytes > max_memory_bytes) {
    fail("the template needs more memory than the limit of {} MiB", max_memory_bytes >> 20);
  }
  budget_->memory_bytes_ += bytes;
  bytes_ += bytes;
}

}  // namespace burro::jinja
