#include "text/template/jinja/scope.hpp"

namespace burro::jinja {

size_t Scope::position_of(Symbol symbol) const {
  constexpr size_t variables_per_step = 32;
  if (variables_.size() >= variables_per_step) {
    Budget::spend(variables_.size() / variables_per_step);
  }
  const auto matches = [&](const auto& variable) { return variable.first == symbol; };
  return std::find_if(variables_.begin(), variables_.end(), matches) - variables_.begin();
}

const Value* Scope::find(Symbol symbol) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const size_t position = scope->position_of(symbol); position < scope->variables_.size()) {
      return &scope->variables_[position].second;
    }
  }
  return nullptr;
}

void Scope::set(Symbol symbol, Value value) {
  if (const size_t position = position_of(symbol); position < variables_.size()) {
    variables_[position].second = std::move(value);
  } else {
    variables_.emplace_back(symbol, std::move(value));
  }
}

std::weak_ptr<const Scope> Scope::handle() {
  if (!handle_) {
    handle_.reset(this, [](const Scope* /*scope*/) {});
  }
  return handle_;
}

}  // namespace burro::jinja
