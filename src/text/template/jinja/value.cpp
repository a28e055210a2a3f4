#include "text/template/jinja/value.hpp"

#include <array>

#include "base/error.hpp"

namespace burro::jinja {

Object::Object(int inner_depth) : depth_(inner_depth + 1) {
  constexpr size_t typical_bytes = 256;
  if (depth_ > max_value_depth) {
    fail("values nest deeper than the limit of {}", max_value_depth);
  }
  memory_.add(typical_bytes);
}

void Object::print(TextBuilder& output) const {
  output.append(fmt::format("<{}>", type_name()));
}

std::optional<Value> Object::attribute(const Text& /*name*/) {
  return std::nullopt;
}

Value Object::call(const Arguments& /*arguments*/) {
  fail("a {} cannot be called", type_name());
}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

int64_t Value::integer() const {
  if (!is_integer()) {
    fail_expecting("an integer");
  }
  return is<bool>() ? *get_if<bool>() : *get_if<int64_t>();
}

double Value::number() const {
  if (!is_number()) {
    fail_expecting("a number");
  }
  return is<double>() ? *get_if<double>() : static_cast<double>(integer());
}

const Text& Value::text() const {
  if (!is<Text>()) {
    fail_expecting("a string");
  }
  return *get_if<Text>();
}

const Dict& Value::dict() const {
  if (!is<Dict>()) {
    fail_expecting("a dict");
  }
  return *get_if<Dict>();
}

bool Value::is_true() const {
  if (is_number()) {
    return number() != 0;
  }
  if (const auto* string = get_if<Text>()) {
    return !string->empty();
  }
  if (const auto* sequence = get_if<Sequence>()) {
    return !sequence->empty();
  }
  if (const auto* mapping = get_if<Dict>()) {
    return !mapping->entries().empty();
  }
  return !is<None>() && !is<Undefined>();
}

std::string_view Value::type_name() const {
  constexpr std::array plain_names = {"None", "Undefined", "bool", "int", "float", "str"};
  constexpr std::array sequence_names = {"list",      "tuple",       "range",
                                         "dict_keys", "dict_values", "dict_items"};
  if (const auto* sequence = get_if<Sequence>()) {
    return sequence_names.at(static_cast<size_t>(sequence->kind()));
  }
  if (const auto* object = object_if()) {
    return object->type_name();
  }
  return is<Dict>() ? "dict" : plain_names.at(data_.index());
}

int Value::depth() const {
  if (const auto* sequence = get_if<Sequence>()) {
    return sequence->depth();
  }
  if (const auto* object = object_if()) {
    return object->depth();
  }
  return is<Dict>() ? dict().depth() : 0;
}

void Value::require_defined() const {
  if (const auto* undefined = get_if<Undefined>()) {
    if (undefined->name.empty()) {
      fail("a value is undefined");
    }
    fail("'{}' is undefined", undefined->name.view());
  }
}

void Value::fail_expecting(std::string_view expected) const {
  require_defined();
  fail("expected {}, not {}", expected, type_name());
}

}  // namespace burro::jinja
