#include "text/template/jinja/access.hpp"
#include "text/template/jinja/evaluator.hpp"

namespace burro::jinja {
namespace {

void check_room(const Arguments& arguments) {
  Budget::spend();
  if (arguments.positional.size() + arguments.named.size() >= max_arguments) {
    fail("a call has more arguments than the limit of {}", max_arguments);
  }
}

void add_positional(Arguments& arguments, const Value& value) {
  check_room(arguments);
  arguments.positional.push_back(value);
}

void add_named(Arguments& arguments, const Text& name, const Value& value) {
  check_room(arguments);
  if (arguments.find(name.view()) != nullptr) {
    fail("the argument '{}' is given twice", name.view());
  }
  arguments.named.emplace_back(name, value);
}

// Removes the argument, if it is there.
std::optional<Value> take_named(Arguments& arguments, std::string_view name) {
  const Value* found = arguments.find(name);
  if (found == nullptr) {
    return std::nullopt;
  }
  Value value = *found;
  std::erase_if(arguments.named, [&](const auto& named) { return named.first.view() == name; });
  return value;
}

// Gives a macro the arguments that none of its parameters took.
void bind_extras(const Node& macro, Arguments& extras, Scope& scope) {
  if (macro.uses_caller) {
    scope.set(caller_symbol, take_named(extras, "caller").value_or(Undefined{Text("caller")}));
  }
  if (macro.uses_varargs) {
    scope.set(varargs_symbol, extras.positional_as_tuple());
  } else if (!extras.positional.empty()) {
    fail("the macro '{}' takes at most {} arguments", macro.value.text().view(),
         macro[0].children.size());
  }
  if (macro.uses_kwargs) {
    scope.set(kwargs_symbol, extras.named_as_dict());
  } else if (!extras.named.empty()) {
    fail("the macro '{}' takes no argument '{}'", macro.value.text().view(),
         extras.named[0].first.view());
  }
}

}  // namespace

Value Evaluator::evaluate_call(const Node& node, Scope& scope) {
  const Value function = evaluate(node[0], scope);
  const Arguments arguments = evaluate_arguments(node, scope);
  if (const auto* missing = function.get_if<Undefined>();
      missing && node[0].kind == Kind::attribute) {
    fail("there is no method '{}' here (those that change a list or dict are not allowed)",
         missing->name.view());
  }
  if (function.object_if() == nullptr) {
    function.fail_expecting("a function");
  }
  return function.object_if()->call(arguments);
}

Value Evaluator::evaluate_builtin(const Node& node, Scope& scope) {
  if (node.builtin == nullptr) {
    fail("there is no filter or test named '{}'", node.value.text().view());
  }
  const Value subject = evaluate(node[0], scope);
  return node.builtin(subject, evaluate_arguments(node, scope));
}

Arguments Evaluator::evaluate_arguments(const Node& node, Scope& scope) {
  Arguments arguments;
  for (const Node& argument : std::span(node.children).subspan(1)) {
    const bool is_plain = argument.kind < Kind::named_argument;
    const Value value = evaluate(is_plain ? argument : argument[0], scope);
    if (is_plain) {
      add_positional(arguments, value);
    } else if (argument.kind == Kind::named_argument) {
      add_named(arguments, argument.value.text(), value);
    } else if (argument.kind == Kind::splat) {
      for (const Value& item : items_of(value)) {
        add_positional(arguments, item);
      }
    } else {
      for (const auto& [name, item] : value.dict().entries()) {
        add_named(arguments, name.text(), item);
      }
    }
  }
  return arguments;
}

Value Evaluator::define_macro(const Node& node, Scope& scope) {
  return make_function([this, &node, handle = scope.handle()](const Arguments& arguments) {
    if (handle.expired()) {
      fail("the macro '{}' is called outside the block that defines it", node.value.text().view());
    }
    const Budget::Level level;
    Scope inner(handle.lock().get());
    bind_parameters(node, arguments, inner);
    return capture(node[2], inner);
  });
}

void Evaluator::bind_parameters(const Node& macro, const Arguments& arguments, Scope& scope) {
  const std::vector<Node>& parameters = macro[0].children;
  const size_t first_default = parameters.size() - macro[1].children.size();
  const size_t by_position = std::min(parameters.size(), arguments.positional.size());
  Arguments extras = arguments.without_first(by_position);
  std::vector<size_t> defaulted;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const Text& name = parameters[index].value.text();
    const std::optional<Value> given =
        index < by_position ? arguments.positional[index] : take_named(extras, name.view());
    assign(parameters[index], given.value_or(Undefined{name}), scope);
    if (!given && index >= first_default) {
      defaulted.push_back(index);
    }
  }
  bind_extras(macro, extras, scope);
  // Defaults come last, as they may use the other parameters.
  for (const size_t index : defaulted) {
    assign(parameters[index], evaluate(macro[1][index - first_default], scope), scope);
  }
}

}  // namespace burro::jinja
