#pragma once

#include "text/template/jinja/objects.hpp"
#include "text/template/jinja/scope.hpp"

namespace burro::jinja {

// Runs a syntax tree once. Statements, expressions and calls each have a file.
class Evaluator {
 public:
  // Throws LineError.
  static std::string render(const Syntax& syntax, const Dict& variables);

 private:
  using Kind = Node::Kind;

  // Whether statements are being skipped on the way to the end of a loop's turn.
  enum class Flow { normal, breaking, continuing };

  Evaluator(const Syntax& syntax, const Dict& variables);

  // evaluate_statements.cpp
  void execute(const Node& node, Scope& scope, TextBuilder& output);
  void execute_block(const Node& node, Scope& scope, TextBuilder& output);
  void execute_branch(const Node& node, Scope& scope, TextBuilder& output);
  void execute_with(const Node& node, Scope& scope, TextBuilder& output);
  void execute_loop(const Node& node, const Value& items, int level, Scope& scope,
                    TextBuilder& output);
  void assign(const Node& target, const Value& value, Scope& scope);
  Value capture(const Node& block, Scope& scope);

  // evaluate_expressions.cpp
  Value evaluate(const Node& node, Scope& scope);
  Value dispatch(const Node& node, Scope& scope);
  Value look_up(const Node& node, Scope& scope);
  Value evaluate_sequence(const Node& node, Scope& scope);
  Value evaluate_dict(const Node& node, Scope& scope);
  Value evaluate_attribute(const Node& node, Scope& scope);
  Value evaluate_slice(const Node& node, Scope& scope);
  Value evaluate_binary(const Node& node, Scope& scope);
  Value evaluate_comparison(const Node& node, Scope& scope);
  Value evaluate_logic(const Node& node, Scope& scope);
  bool holds(const Node& condition, Scope& scope);

  // evaluate_calls.cpp
  Value evaluate_call(const Node& node, Scope& scope);
  Value evaluate_builtin(const Node& node, Scope& scope);
  Arguments evaluate_arguments(const Node& node, Scope& scope);
  Value define_macro(const Node& node, Scope& scope);
  void bind_parameters(const Node& macro, const Arguments& arguments, Scope& scope);

  Namespaces namespaces_;
  std::vector<Value> variables_;  // the template's and the global ones, by symbol
  Flow flow_ = Flow::normal;
  int line_ = 1;  // of the node at work; an error leaves it as it is
};

}  // namespace burro::jinja
