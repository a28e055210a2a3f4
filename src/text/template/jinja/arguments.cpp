#include "text/template/jinja/arguments.hpp"

#include "base/error.hpp"

namespace burro::jinja {

const Value* Arguments::find(std::string_view name) const {
  for (const auto& [key, value] : named) {
    Budget::spend_on_bytes(name.size());
    if (key.view() == name) {
      return &value;
    }
  }
  return nullptr;
}

Arguments Arguments::without_first(size_t count) const {
  Budget::spend(positional.size() + named.size());
  return {{positional.begin() + count, positional.end()}, named};
}

Sequence Arguments::positional_as_tuple() const {
  SequenceBuilder tuple;
  for (const Value& value : positional) {
    tuple.append(value);
  }
  return tuple.finish(Sequence::Kind::tuple);
}

Dict Arguments::named_as_dict() const {
  DictBuilder dict;
  for (const auto& [key, value] : named) {
    dict.set(key, value);
  }
  return dict.finish();
}

void Arguments::bind(std::span<const Parameter> parameters, std::span<Value> values) const {
  if (positional.size() > parameters.size()) {
    fail("expected at most {} arguments, not {}", parameters.size(), positional.size());
  }
  const std::span<const Parameter> rest = parameters.subspan(positional.size());
  for (const auto& argument : named) {
    const auto matches = [&](const Parameter& other) {
      return other.name == argument.first.view();
    };
    if (std::none_of(rest.begin(), rest.end(), matches)) {
      fail("unexpected argument '{}'", argument.first.view());
    }
  }
  auto next = std::copy(positional.begin(), positional.end(), values.begin());
  for (const Parameter& parameter : rest) {
    const Value* given = find(parameter.name);
    if (given == nullptr && !parameter.fallback) {
      fail("the argument '{}' is missing", parameter.name);
    }
    *next++ = given != nullptr ? *given : *parameter.fallback;
  }
}

Builtin find_builtin(std::span<const NamedBuiltin> table, std::string_view name) {
  const auto found = std::find_if(table.begin(), table.end(),
                                  [&](const NamedBuiltin& entry) { return entry.name == name; });
  return found != table.end() ? found->function : nullptr;
}

}  // namespace burro::jinja
