#include "graph/generic/network.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.hpp"

namespace burro::generic {
namespace {

constexpr size_t most_plans = 16;

// The share of the memory that plans other than the newest may keep.
constexpr int64_t old_plans_share = 8;

bool fits(const Shape& shape, const Shape& wanted) {
  return std::ranges::equal(shape, wanted, [](int64_t length, int64_t wanted_length) {
    return wanted_length == any_length || length == wanted_length;
  });
}

// Narrowing must lose nothing.
void check_range(const Port& port, const ArrayView& input) {
  if (is_integer(port.type) && input.type != port.type && port.type != ElementType::i64 &&
      Array(port.type, input).view().values<int64_t>() != input.values<int64_t>()) {
    fail("input \"{}\" has a value that does not fit {}", port.name, array_type_name(port.type));
  }
}

}  // namespace

std::string Port::describe() const {
  std::vector<std::string> lengths;
  for (const int64_t length : shape.value_or(Shape())) {
    lengths.push_back(length == any_length ? "?" : fmt::to_string(length));
  }
  return fmt::format("{} {}", array_type_name(type),
                     shape ? fmt::format("[{}]", fmt::join(lengths, ", ")) : "of any shape");
}

size_t Definition::find_input(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Port& port : inputs) {
    if (port.name == name) {
      return names.size();
    }
    names.push_back(port.name);
  }
  fail("the network has no input \"{}\"; it takes {}", name,
       names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

bool Network::Compiled::serves(std::span<const ArrayView> inputs) const {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const ArrayView& input = inputs[index];
    const std::optional<Array>& value = values[index];
    if (input.shape != shapes[index] ||
        (value &&
         (value->type != input.type || !std::ranges::equal(value->bytes, input.bytes())))) {
      return false;
    }
  }
  return true;
}

Network::Network(Definition definition, Backend& backend, const TensorPlanOptions& options)
    : definition_(std::move(definition)), backend_(&backend), options_(options) {}

std::span<const ArrayView> Network::run(std::span<const ArrayView> inputs) {
  check(inputs);
  const auto known =
      std::ranges::find_if(plans_, [&](const Compiled& one) { return one.serves(inputs); });
  if (known == plans_.end()) {
    plans_.push_front(compile(inputs));
    forget_old_plans();
  } else {
    plans_.splice(plans_.begin(), plans_, known);
  }
  TensorPlan& plan = *plans_.front().plan;
  for (size_t index = 0; index < inputs.size(); ++index) {
    plan.input(index).assign(inputs[index].type, inputs[index].memory);
  }
  plan.run();
  return plan.outputs();
}

void Network::check(std::span<const ArrayView> inputs) const {
  if (inputs.size() != definition_.inputs.size()) {
    fail("the network takes {} inputs, not {}", definition_.inputs.size(), inputs.size());
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Port& port = definition_.inputs[index];
    const ArrayView& input = inputs[index];
    if (is_integer(input.type) != is_integer(port.type) ||
        (port.shape && !fits(input.shape, *port.shape))) {
      fail("input \"{}\" must be {}, but is {} {}", port.name, port.describe(),
           array_type_name(input.type), to_string(input.shape));
    }
    check_range(port, input);
  }
}

Graph Network::build(std::span<const ArrayView> inputs) const {
  Builder builder(options_.memory_bytes);
  std::vector<Term> terms;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const ElementType type = definition_.inputs[index].type;
    terms.push_back(builder.input(type, inputs[index].shape));
    if (constant_inputs_.contains(index)) {
      terms.back() = builder.constant(Array(type, inputs[index]));
    }
  }
  std::vector<ElementType> types;
  types.reserve(definition_.outputs.size());
  for (const Port& port : definition_.outputs) {
    types.push_back(port.type);
  }
  const std::vector<Term> outputs = definition_.build(builder, terms);
  return std::move(builder).finish(outputs, types);
}

Network::Compiled Network::compile(std::span<const ArrayView> inputs) {
  Compiled compiled;
  while (!compiled.plan) {
    try {
      compiled.plan = backend_->compile_tensors(build(inputs), options_);
    } catch (NeedsValues& needs) {
      constant_inputs_.merge(needs.inputs);
    }
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    compiled.shapes.push_back(inputs[index].shape);
    compiled.values.emplace_back();
    if (constant_inputs_.contains(index)) {
      compiled.values.back().emplace(inputs[index].type, inputs[index]);
    }
  }
  return compiled;
}

void Network::forget_old_plans() {
  int64_t room = options_.memory_bytes / old_plans_share;
  auto plan = std::next(plans_.begin());
  for (size_t kept = 1; plan != plans_.end() && kept < most_plans; ++kept, ++plan) {
    room -= plan->plan->scratch_bytes();
    if (room < 0) {
      break;
    }
  }
  plans_.erase(plan, plans_.end());
}

}  // namespace burro::generic
