#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

struct Parameter {
  std::string_view name;
  std::optional<Value> fallback;  // empty if the argument is required
};

struct Arguments {
  std::vector<Value> positional;
  std::vector<std::pair<Text, Value>> named;

  // Null if no argument has this name.
  const Value* find(std::string_view name) const;

  // Matches arguments to parameters as Python does:
  //   const auto [width, first] = arguments.bind({{"width"}, {"first", false}});
  template <size_t Count>
  std::array<Value, Count> bind(const Parameter (&parameters)[Count]) const {
    std::array<Value, Count> values;
    bind(parameters, values);
    return values;
  }

  void expect_none() const { bind({}, {}); }

  Arguments without_first(size_t count) const;
  Sequence positional_as_tuple() const;
  Dict named_as_dict() const;

 private:
  void bind(std::span<const Parameter> parameters, std::span<Value> values) const;
};

// A filter, a test or a method.
using Builtin = Value (*)(const Value& subject, const Arguments& arguments);

struct NamedBuiltin {
  std::string_view name;
  Builtin function;
};

// Null if `table` has no such name.
Builtin find_builtin(std::span<const NamedBuiltin> table, std::string_view name);

// Makes a Builtin of a function of the subject alone.
template <auto Function>
Value without_arguments(const Value& subject, const Arguments& arguments) {
  arguments.expect_none();
  return Function(subject);
}

// Makes a Builtin of a function of the subject and one other value.
template <auto Function>
Value with_one_argument(const Value& subject, const Arguments& arguments) {
  const auto [other] = arguments.bind({{"value"}});
  return Function(subject, other);
}

}  // namespace burro::jinja
