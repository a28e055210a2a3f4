#include "text/template/jinja/access.hpp"
#include "text/template/jinja/evaluator.hpp"

namespace burro::jinja {

Value Evaluator::evaluate(const Node& node, Scope& scope) {
  const int outer_line = std::exchange(line_, node.line);
  const Budget::Level level;
  Value value = dispatch(node, scope);
  line_ = outer_line;
  return value;
}

Value Evaluator::dispatch(const Node& node, Scope& scope) {
  switch (node.kind) {
    case Kind::variable:
      return look_up(node, scope);
    case Kind::list:
    case Kind::tuple:
      return evaluate_sequence(node, scope);
    case Kind::dict:
      return evaluate_dict(node, scope);
    case Kind::attribute:
      return evaluate_attribute(node, scope);
    case Kind::slice:
      return evaluate_slice(node, scope);
    case Kind::binary:
      return evaluate_binary(node, scope);
    case Kind::comparison:
      return evaluate_comparison(node, scope);
    case Kind::logical_not:
      return !holds(node[0], scope);
    case Kind::logical_and:
    case Kind::logical_or:
      return evaluate_logic(node, scope);
    case Kind::conditional:
      return evaluate(holds(node[0], scope) ? node[1] : node[2], scope);
    case Kind::call:
      return evaluate_call(node, scope);
    case Kind::builtin:
      return evaluate_builtin(node, scope);
    case Kind::macro:
      return define_macro(node, scope);
    case Kind::capture:
      return capture(node[0], scope);
    default:
      return node.value;
  }
}

bool Evaluator::holds(const Node& condition, Scope& scope) {
  return evaluate(condition, scope).is_true();
}

Value Evaluator::look_up(const Node& node, Scope& scope) {
  const Value* value = scope.find(node.symbol);
  return value != nullptr ? *value : variables_[node.symbol];
}

Value Evaluator::evaluate_sequence(const Node& node, Scope& scope) {
  SequenceBuilder items;
  for (const Node& item : node.children) {
    items.append(evaluate(item, scope));
  }
  return items.finish(node.kind == Kind::list ? Sequence::Kind::list : Sequence::Kind::tuple);
}

Value Evaluator::evaluate_dict(const Node& node, Scope& scope) {
  DictBuilder dict;
  for (size_t index = 0; index < node.children.size(); index += 2) {
    Value key = evaluate(node[index], scope);
    dict.set(std::move(key), evaluate(node[index + 1], scope));
  }
  return dict.finish();
}

Value Evaluator::evaluate_attribute(const Node& node, Scope& scope) {
  return get_attribute(evaluate(node[0], scope), node.value);
}

Value Evaluator::evaluate_slice(const Node& node, Scope& scope) {
  const Value object = evaluate(node[0], scope);
  const Value start = evaluate(node[1], scope);
  const Value stop = evaluate(node[2], scope);
  return get_slice(object, start, stop, evaluate(node[3], scope));
}

Value Evaluator::evaluate_binary(const Node& node, Scope& scope) {
  const Value left = evaluate(node[0], scope);
  return node.operation(left, evaluate(node[1], scope));
}

Value Evaluator::evaluate_comparison(const Node& node, Scope& scope) {
  Value left = evaluate(node[0], scope);
  for (const Node& link : std::span(node.children).subspan(1)) {
    Value right = evaluate(link[0], scope);
    if (!link.operation(left, right).is_true()) {
      return false;
    }
    left = std::move(right);
  }
  return true;
}

Value Evaluator::evaluate_logic(const Node& node, Scope& scope) {
  Value left = evaluate(node[0], scope);
  if (left.is_true() == (node.kind == Kind::logical_or)) {
    return left;
  }
  return evaluate(node[1], scope);
}

}  // namespace burro::jinja
