#include "text/template/jinja/loop.hpp"

#include "base/error.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/objects.hpp"

namespace burro::jinja {

Loop::Closer::~Closer() {
  loop.hooks_ = {};
  loop.last_changed_ = None();
  loop.closed_ = true;
}

Loop::Loop(Sequence items, int level, Hooks hooks)
    : Object(items.depth()), items_(std::move(items)), level_(level), hooks_(std::move(hooks)) {}

const Value* Loop::advance() {
  const Value* item = item_at(index_ + 1);
  index_ += item != nullptr ? 1 : 0;
  return item;
}

const Value* Loop::item_at(int64_t index) {
  if (index < 0) {
    return nullptr;
  }
  if (!hooks_.accepts) {
    return index < items_.size() ? &items_[index] : nullptr;
  }
  while (accepted_.size() <= index && tested_ < items_.size()) {
    const Value& item = items_[tested_++];
    if (hooks_.accepts(item)) {
      accepted_.push_back(&item);
    }
  }
  return index < accepted_.size() ? accepted_[index] : nullptr;
}

int64_t Loop::length() {
  item_at(items_.size());
  return hooks_.accepts ? accepted_.size() : items_.size();
}

std::optional<Value> Loop::attribute(const Text& name) {
  const std::string_view key = name.view();
  if (key == "index0" || key == "index") {
    return index_ + (key == "index" ? 1 : 0);
  }
  if (key == "first" || key == "last") {
    return key == "first" ? index_ == 0 : item_at(index_ + 1) == nullptr;
  }
  if (key == "previtem" || key == "nextitem") {
    const Value* item = item_at(index_ + (key == "nextitem" ? 1 : -1));
    return item != nullptr ? *item : Undefined{name};
  }
  if (key == "length") {
    return length();
  }
  if (key == "revindex0" || key == "revindex") {
    return length() - index_ - (key == "revindex0" ? 1 : 0);
  }
  if (key == "depth0" || key == "depth") {
    return level_ + (key == "depth" ? 1 : 0);
  }
  if (key == "cycle" || key == "changed") {
    const auto method = [self = shared_from_this(), cycles = key == "cycle"](const auto& given) {
      return cycles ? self->cycle(given) : self->changed(given);
    };
    return make_function(method, depth());
  }
  return std::nullopt;
}

Value Loop::cycle(const Arguments& arguments) const {
  if (arguments.positional.empty()) {
    fail("loop.cycle needs at least one argument");
  }
  return arguments.positional[index_ % arguments.positional.size()];
}

Value Loop::changed(const Arguments& arguments) {
  const Value current = arguments.positional_as_tuple();
  const bool differs = !equal(current, last_changed_);
  last_changed_ = closed_ ? None() : current;
  return differs;
}

Value Loop::call(const Arguments& arguments) {
  if (!hooks_.recurse) {
    fail("only a loop that is marked recursive can be called");
  }
  const auto [items] = arguments.bind({{"iterable"}});
  return hooks_.recurse(items);
}

}  // namespace burro::jinja
