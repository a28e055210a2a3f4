#pragma once

#include <memory>
#include <vector>

#include "text/template/jinja/syntax.hpp"

namespace burro::jinja {

// The variables of the template's top level, one turn of a loop, a macro call or a like block.
// Setting a variable never changes an outer scope.
class Scope {
 public:
  explicit Scope(const Scope* outer) : outer_(outer) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  // Null if neither this scope nor an outer one has the variable.
  const Value* find(Symbol symbol) const;

  void set(Symbol symbol, Value value);

  // For macros, which may be carried out of the scope that they were defined in.
  std::weak_ptr<const Scope> handle();

 private:
  size_t position_of(Symbol symbol) const;

  const Scope* outer_;
  std::vector<std::pair<Symbol, Value>> variables_;
  std::shared_ptr<const Scope> handle_;  // owns nothing
};

}  // namespace burro::jinja
