#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "text/template/jinja/arguments.hpp"

namespace burro::jinja {

// The number of a variable's name.
using Symbol = size_t;

// The names that the interpreter itself defines are numbered first.
enum : Symbol { loop_symbol, caller_symbol, varargs_symbol, kwargs_symbol };

using Operator = Value (*)(const Value& left, const Value& right);

// A node of the syntax tree. The comments list its children.
struct Node {
  enum class Kind {
    // Expressions
    constant,     // is `value`
    variable,     // has a `symbol`, and its name as `value`
    list,         // item...
    tuple,        // item...
    dict,         // (key, value)...
    attribute,    // object; the name is `value`
    slice,        // object, start, stop, step
    binary,       // left, right; applies `operation`
    comparison,   // first, link...
    link,         // operand; applies `operation` to the operand before it and its own
    logical_not,  // operand
    logical_and,  // left, right
    logical_or,   // left, right
    conditional,  // condition, if true, if false
    call,         // function, argument...
    builtin,      // subject, argument...; a filter or test whose name is `value`
    macro,        // tuple of variables, tuple of the last ones' defaults, block
    capture,      // block; is the block's output

    // Arguments other than plain expressions
    named_argument,  // expression; the name is `value`
    splat,           // *expression
    named_splat,     // **expression

    // Statements. A target is a variable, a tuple of targets or an attribute of a namespace.
    block,          // statement...
    print,          // expression
    branch,         // (condition, block)..., else block
    loop,           // target, items, condition, block, else block; `value` says if it is recursive
    assignment,     // target, expression
    with,           // tuple of targets, tuple of expressions, block
    break_loop,     //
    continue_loop,  //
  };

  Kind kind;
  int line;
  std::vector<Node> children;
  Value value;
  Symbol symbol = 0;
  Operator operation = nullptr;
  Builtin builtin = nullptr;  // null if the name is unknown
  int height = 1;

  // Only these macros accept a caller, extra positional or extra named arguments.
  bool uses_caller = false;
  bool uses_varargs = false;
  bool uses_kwargs = false;

  const Node& operator[](size_t index) const { return children[index]; }
};

struct Syntax {
  Node root;
  std::vector<Text> names;  // by symbol
};

// An error at a known line of the template.
class LineError : public Error {
 public:
  LineError(int line, const std::string& message) : Error(message), line_(line) {}

  int line() const { return line_; }

 private:
  int line_;
};

template <class... Values>
[[noreturn]] void fail_at(int line, fmt::format_string<Values...> format, Values&&... values) {
  throw LineError(line, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace burro::jinja
