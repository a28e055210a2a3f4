#include "text/template/jinja/access.hpp"
#include "text/template/jinja/evaluator.hpp"
#include "text/template/jinja/globals.hpp"
#include "text/template/jinja/loop.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {

std::string Evaluator::render(const Syntax& syntax, const Dict& variables) {
  Evaluator evaluator(syntax, variables);
  Scope scope(nullptr);
  TextBuilder output;
  try {
    evaluator.execute(syntax.root, scope, output);
  } catch (const Error& error) {
    throw LineError(evaluator.line_, error.what());
  }
  return output.take();
}

Evaluator::Evaluator(const Syntax& syntax, const Dict& variables) {
  const Dict globals = make_globals(namespaces_);
  for (const Text& name : syntax.names) {
    const Value* given = variables.find(name);
    const Value* found = given != nullptr ? given : globals.find(name);
    variables_.push_back(found != nullptr ? *found : Undefined{name});
  }
}

void Evaluator::execute(const Node& node, Scope& scope, TextBuilder& output) {
  line_ = node.line;
  const Budget::Level level;
  switch (node.kind) {
    case Kind::print:
    case Kind::assignment: {
      // The value may be the capture of a block that was left by `break`.
      const Value value = evaluate(node.children.back(), scope);
      if (flow_ == Flow::normal && node.kind == Kind::print) {
        output.append(to_text(value));
      } else if (flow_ == Flow::normal) {
        assign(node[0], value, scope);
      }
      return;
    }
    case Kind::branch:
      return execute_branch(node, scope, output);
    case Kind::loop:
      return execute_loop(node, evaluate(node[1], scope), 0, scope, output);
    case Kind::with:
      return execute_with(node, scope, output);
    case Kind::break_loop:
    case Kind::continue_loop:
      flow_ = node.kind == Kind::break_loop ? Flow::breaking : Flow::continuing;
      return;
    default:
      return execute_block(node, scope, output);
  }
}

void Evaluator::execute_block(const Node& node, Scope& scope, TextBuilder& output) {
  for (const Node& statement : node.children) {
    execute(statement, scope, output);
    if (flow_ != Flow::normal) {
      return;
    }
  }
}

void Evaluator::execute_branch(const Node& node, Scope& scope, TextBuilder& output) {
  for (size_t index = 0; index + 1 < node.children.size(); index += 2) {
    if (holds(node[index], scope)) {
      execute_block(node[index + 1], scope, output);
      return;
    }
  }
  execute_block(node.children.back(), scope, output);
}

void Evaluator::execute_with(const Node& node, Scope& scope, TextBuilder& output) {
  Scope inner(&scope);
  assign(node[0], evaluate(node[1], scope), inner);
  execute_block(node[2], inner, output);
}

void Evaluator::execute_loop(const Node& node, const Value& items, int level, Scope& scope,
                             TextBuilder& output) {
  Loop::Hooks hooks;
  if (node[2].kind != Kind::constant || !node[2].value.is_true()) {
    hooks.accepts = [&](const Value& item) {
      Scope inner(&scope);
      assign(node[0], item, inner);
      return holds(node[2], inner);
    };
  }
  if (node.value.is_true()) {
    hooks.recurse = [&](const Value& inner_items) {
      const Budget::Level recursion;
      TextBuilder inner_output;
      execute_loop(node, inner_items, level + 1, scope, inner_output);
      return inner_output.finish();
    };
  }
  const auto loop = std::make_shared<Loop>(items_of(items), level, std::move(hooks));
  const Loop::Closer closer{*loop};
  bool finished_a_turn = false;  // jinja2 runs `else` unless some turn reached its end
  while (const Value* item = loop->advance()) {
    Scope inner(&scope);
    inner.set(loop_symbol, loop);
    assign(node[0], *item, inner);
    execute(node[3], inner, output);
    finished_a_turn = finished_a_turn || flow_ == Flow::normal;
    if (std::exchange(flow_, Flow::normal) == Flow::breaking) {
      break;
    }
  }
  if (!finished_a_turn) {
    Scope inner(&scope);
    execute_block(node[4], inner, output);
  }
}

void Evaluator::assign(const Node& target, const Value& value, Scope& scope) {
  Budget::spend();
  if (target.kind == Kind::variable) {
    scope.set(target.symbol, value);
  } else if (target.kind == Kind::attribute) {
    auto* space = look_up(target[0], scope).object_if<Namespace>();
    if (space == nullptr) {
      fail("cannot set an attribute of '{}': it is no namespace", target[0].value.text().view());
    }
    space->set(target.value.text(), value);
  } else {
    const Sequence items = items_of(value);
    if (items.size() != target.children.size()) {
      fail("cannot unpack {} values into {} names", items.size(), target.children.size());
    }
    for (size_t index = 0; index < items.size(); ++index) {
      assign(target[index], items[index], scope);
    }
  }
}

Value Evaluator::capture(const Node& block, Scope& scope) {
  Scope inner(&scope);
  TextBuilder output;
  execute(block, inner, output);
  return output.finish();
}

}  // namespace burro::jinja
