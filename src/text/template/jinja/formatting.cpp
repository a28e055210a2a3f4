#include "text/template/jinja/formatting.hpp"

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/format_spec.hpp"
#include "text/template/jinja/numbers.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {
namespace {

// Takes all before the first of `stops` off `rest`, and returns it.
std::string_view take_until(std::string_view& rest, std::string_view stops) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  Budget::spend(taken.size());
  rest.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& rest, std::string_view start) {
  const bool found = rest.starts_with(start);
  rest.remove_prefix(found ? start.size() : 0);
  return found;
}

std::string_view take_enclosed(std::string_view& rest, std::string_view closing) {
  const std::string_view inside = take_until(rest, closing);
  if (!take(rest, closing)) {
    fail("the format lacks a '{}'", closing);
  }
  return inside;
}

const Value& value_at(std::span<const Value> values, size_t index) {
  if (index >= values.size()) {
    fail("the format needs more values than the {} given", values.size());
  }
  return values[index];
}

const Value& require_found(const Value* value, std::string_view name) {
  if (value == nullptr) {
    fail("the format needs a value named '{}'", name);
  }
  return *value;
}

Text format_percent_field(const Value& value, FormatSpec spec) {
  if (spec.type == 's' || spec.type == 'r') {
    const Text text = spec.type == 's' ? to_text(value) : to_representation(value);
    spec.type = 's';
    return format_field(text, spec);
  }
  if (spec.type == 'd' || spec.type == 'i') {
    spec.type = 'd';
    return format_field(value.is<double>() ? truncate_to_integer(value.number()) : value, spec);
  }
  return format_field(value, spec);
}

Value index_or_name(std::string_view spelling) {
  const std::optional<int64_t> index = parse_integer(spelling, 10);
  return index ? Value(*index) : Value(std::string(spelling));
}

// Takes a name such as "", "0" or "user.tags[0]" off `field`, and returns its value.
Value take_field_value(std::string_view& field, const Arguments& arguments, size_t& next_index) {
  const std::string_view name = take_until(field, ".[!:");
  const Value key = name.empty() ? Value(next_index++) : index_or_name(name);
  Value value = key.is_integer() ? value_at(arguments.positional, key.integer())
                                 : require_found(arguments.find(name), name);
  while (true) {
    if (take(field, ".")) {
      value = get_attribute(value, std::string(take_until(field, ".[!:")));
    } else if (take(field, "[")) {
      value = get_item(value, index_or_name(take_enclosed(field, "]")));
    } else {
      return value;
    }
  }
}

Text format_brace_field(std::string_view field, const Arguments& arguments, size_t& next_index) {
  Value value = take_field_value(field, arguments, next_index);
  if (take(field, "!r")) {
    value = to_representation(value);
  } else if (take(field, "!s")) {
    value = to_text(value);
  }
  if (!field.empty() && !take(field, ":")) {
    fail("the conversion '{}' is not supported", field);
  }
  return field.empty() ? to_text(value)
                       : format_field(value, parse_brace_spec(Text(std::string(field))));
}

}  // namespace

Text format_with_percents(const Text& pattern, const Value& values) {
  const auto* tuple = values.get_if<Sequence>();
  const bool is_tuple = tuple != nullptr && tuple->kind() == Sequence::Kind::tuple;
  const std::span<const Value> items(is_tuple ? tuple->begin() : &values,
                                     is_tuple ? tuple->size() : 1);
  size_t used = 0;
  TextBuilder result;
  for (std::string_view rest = pattern.view(); !rest.empty();) {
    if (take(rest, "%%")) {
      result.append("%");
    } else if (take(rest, "%(")) {
      const std::string name(take_enclosed(rest, ")"));
      const Value& value = require_found(values.dict().find(name), name);
      result.append(format_percent_field(value, take_percent_spec(rest)));
    } else if (take(rest, "%")) {
      result.append(format_percent_field(value_at(items, used++), take_percent_spec(rest)));
    } else {
      result.append(take_until(rest, "%"));
    }
  }
  const bool may_be_mapping = !is_tuple && !values.is<Text>() && is_iterable(values);
  if (used < items.size() && !may_be_mapping) {
    fail("the format uses only {} of its {} values", used, items.size());
  }
  return result.finish();
}

Text format_with_braces(const Text& pattern, const Arguments& arguments) {
  size_t next_index = 0;
  TextBuilder result;
  for (std::string_view rest = pattern.view(); !rest.empty();) {
    if (take(rest, "{{")) {
      result.append("{");
    } else if (take(rest, "}}")) {
      result.append("}");
    } else if (take(rest, "{")) {
      result.append(format_brace_field(take_enclosed(rest, "}"), arguments, next_index));
    } else if (take(rest, "}")) {
      fail("the format has a single '}}'");
    } else {
      result.append(take_until(rest, "{}"));
    }
  }
  return result.finish();
}

}  // namespace burro::jinja
