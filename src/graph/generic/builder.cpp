#include "graph/generic/builder.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "graph/generic/constants.hpp"
#include "graph/passes/unused_nodes.hpp"

namespace burro::generic {
namespace {

// Larger constants, such as dequantized weights, are computed only when a back end asks for them.
constexpr int64_t most_eager_elements = 4096;
constexpr int deepest_lazy_chain = 6;

}  // namespace

int Term::axis(int64_t number) const {
  if (number < -rank() || number >= rank()) {
    fail("the shape {} has no axis {}", to_string(shape()), number);
  }
  return static_cast<int>(number < 0 ? number + rank() : number);
}

bool Term::is_constant() const {
  return builder->graph_.values[value].constant.has_value();
}

std::vector<int64_t> Term::integers() const {
  builder->check_room(size());
  return size() == 0 ? Shape() : read_constant<int64_t>(builder->known(value), layout);
}

std::vector<double> Term::numbers() const {
  builder->check_room(size());
  return size() == 0 ? std::vector<double>() : read_constant<double>(builder->known(value), layout);
}

Builder::Builder(int64_t memory_bytes) : memory_bytes_(memory_bytes) {
  graph_.nodes.push_back({make_op(Boundary(), {}), {}});
}

Term Builder::input(ElementType type, const Shape& shape) {
  Term term = add_value({type, shape});
  graph_.nodes.front().outputs.push_back(term.value);
  return type == term.type ? term : add(Map{Function::copy}, {term}, term.type, shape);
}

Term Builder::constant(const Weight& weight) {
  if (is_quantized(weight.type())) {
    fail("tensor {} is {}, which a network cannot use", weight.name(), traits(weight.type()).name);
  }
  return add_value({weight.type(), weight.shape(), stored_constant(weight)});
}

Term Builder::constant(Array array) {
  held_bytes_ += std::ssize(array.bytes);
  Value value{array.type, array.shape};
  value.constant = small_constant(std::move(array));
  return add_value(std::move(value));
}

Term Builder::scalar(double number, ElementType type) {
  return constant(Array::of<double>(type, {}, {number}));
}

Term Builder::integers(const std::vector<int64_t>& values) {
  return constant(Array::of(ElementType::i64, {std::ssize(values)}, values));
}

void Builder::check_room(int64_t count, ElementType type) const {
  const int64_t needed = held_bytes_ + byte_size(type, count);
  if (needed > memory_bytes_) {
    fail("the network's constants need {}, but the memory budget is {}", format_bytes(needed),
         format_bytes(memory_bytes_));
  }
}

Term Builder::add(TensorOp::Kind kind, const std::vector<Term>& operands, ElementType type,
                  const Shape& shape) {
  std::vector<Operand> listed;
  listed.reserve(operands.size());
  for (const Term& term : operands) {
    listed.push_back({term.value, term.layout});
  }
  if (checked_element_count(shape) == 0) {
    return constant(Array(type, shape));
  }
  if (std::ranges::all_of(operands, &Term::is_constant)) {
    return fold(kind, listed, type, shape);
  }
  Term result = add_value({type, shape});
  graph_.nodes.push_back({make_op(std::move(kind), std::move(listed)), {result.value}});
  return result;
}

Graph Builder::finish(const std::vector<Term>& outputs, const std::vector<ElementType>& types) && {
  std::vector<Operand> operands;
  for (size_t index = 0; index < outputs.size(); ++index) {
    Term term = outputs[index];
    if (!term.layout.is_dense() || graph_.values[term.value].type != types[index]) {
      term = add(Map{Function::copy}, {term}, types[index], term.shape());
    }
    operands.push_back({term.value, term.layout});
  }
  graph_.output = graph_.add_value({ElementType::f32, {}});
  graph_.nodes.push_back({make_op(Boundary(), std::move(operands)), {graph_.output}});
  remove_unused_tensors(graph_);
  return std::move(graph_);
}

Term Builder::add_value(Value value, int lazy_depth) {
  const ElementType type = is_float(value.type) ? ElementType::f32 : value.type;
  Layout layout = Layout::dense(value.shape);
  lazy_depths_.push_back(lazy_depth);
  return {this, graph_.add_value(std::move(value)), type, std::move(layout)};
}

Term Builder::fold(const TensorOp::Kind& kind, const std::vector<Operand>& operands,
                   ElementType type, const Shape& shape) {
  int depth = 1;
  for (const Operand& operand : operands) {
    depth = std::max(depth, lazy_depths_[operand.value] + 1);
  }
  const int64_t size = element_count(shape);
  check_room(size, type);
  Weight folded = folded_constant(graph_, kind, operands, type, size);
  if (size > most_eager_elements && depth <= deepest_lazy_chain) {
    return add_value({type, shape, std::move(folded)}, depth);
  }
  held_bytes_ += folded.bytes();
  return add_value({type, shape, small_constant(Array(folded))});
}

const Weight& Builder::known(ValueId value) const {
  if (graph_.values[value].constant) {
    return graph_.constant(value);
  }
  std::set<ValueId> sources{value};
  for (size_t index = graph_.nodes.size() - 1; index > 0; --index) {
    if (const Node& node = graph_.nodes[index]; sources.contains(node.outputs.front())) {
      const std::vector<ValueId> inputs = inputs_of(node.op);
      sources.insert(inputs.begin(), inputs.end());
    }
  }
  NeedsValues needs;
  const std::vector<ValueId>& inputs = graph_.nodes.front().outputs;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (sources.contains(inputs[index])) {
      needs.inputs.insert(index);
    }
  }
  throw NeedsValues(std::move(needs));
}

}  // namespace burro::generic
