#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/filters.hpp"
#include "text/template/jinja/objects.hpp"
#include "text/template/jinja/printing.hpp"
#include "text/template/jinja/unicode.hpp"

namespace burro::jinja {
namespace {

template <class T>
bool is(const Value& value) {
  return value.is<T>();
}

bool is_defined(const Value& value) {
  return !value.is<Undefined>();
}

template <bool Flag>
bool is_exactly(const Value& value) {
  return value.is<bool>() && value.is_true() == Flag;
}

bool is_integer(const Value& value) {
  return value.is<int64_t>() || value.object_if<WideInteger>() != nullptr;
}

bool is_number(const Value& value) {
  return value.is_number() || is_integer(value);
}

// All that has a length and takes a subscript, even a dict and Undefined.
bool is_sequence(const Value& value) {
  if (const auto* sequence = value.get_if<Sequence>()) {
    return !sequence->is_dict_view();
  }
  return value.is<Text>() || value.is<Dict>() || value.is<Undefined>();
}

bool is_callable(const Value& value) {
  const Object* object = value.object_if();
  return object != nullptr ? object->is_callable() : value.is<Undefined>();
}

bool is_escaped(const Value& value) {
  return value.is<Text>() && value.text().is_markup();
}

template <auto Predicate>
bool as_text(const Value& value) {
  return Predicate(to_text(value));
}

template <auto Find>
bool names_builtin(const Value& value) {
  return value.is<Text>() && Find(value.text().view()) != nullptr;
}

template <int Remainder>
bool has_parity(const Value& value) {
  return equal(modulo(value, 2), Remainder);
}

bool is_divisible_by(const Value& value, const Value& divisor) {
  return equal(modulo(value, divisor), 0);
}

// Python's `is`. Storage stands in for the identity of containers.
bool is_same(const Value& left, const Value& right) {
  if (left.type_name() != right.type_name() || left.is<Undefined>()) {
    return false;
  }
  if (const auto* dict = left.get_if<Dict>()) {
    return dict->entries().data() == right.dict().entries().data();
  }
  const auto* sequence = left.get_if<Sequence>();
  return (sequence == nullptr || sequence->begin() == right.get_if<Sequence>()->begin()) &&
         equal(left, right);
}

constexpr NamedBuiltin tests[] = {
    {"defined", without_arguments<is_defined>},
    {"undefined", without_arguments<is<Undefined>>},
    {"none", without_arguments<is<None>>},
    {"boolean", without_arguments<is<bool>>},
    {"true", without_arguments<is_exactly<true>>},
    {"false", without_arguments<is_exactly<false>>},
    {"integer", without_arguments<is_integer>},
    {"float", without_arguments<is<double>>},
    {"number", without_arguments<is_number>},
    {"string", without_arguments<is<Text>>},
    {"mapping", without_arguments<is<Dict>>},
    {"sequence", without_arguments<is_sequence>},
    {"iterable", without_arguments<is_iterable>},
    {"callable", without_arguments<is_callable>},
    {"escaped", without_arguments<is_escaped>},
    {"lower", without_arguments<as_text<is_lower_case>>},
    {"upper", without_arguments<as_text<is_upper_case>>},
    {"filter", without_arguments<names_builtin<find_filter>>},
    {"test", without_arguments<names_builtin<find_test>>},
    {"even", without_arguments<has_parity<0>>},
    {"odd", without_arguments<has_parity<1>>},
    {"divisibleby", with_one_argument<is_divisible_by>},
    {"sameas", with_one_argument<is_same>},
    {"in", with_one_argument<is_in>},
    {"==", with_one_argument<equal>},
    {"eq", with_one_argument<equal>},
    {"equalto", with_one_argument<equal>},
    {"!=", with_one_argument<unequal>},
    {"ne", with_one_argument<unequal>},
    {"<", with_one_argument<less>},
    {"lt", with_one_argument<less>},
    {"lessthan", with_one_argument<less>},
    {"<=", with_one_argument<less_or_equal>},
    {"le", with_one_argument<less_or_equal>},
    {">", with_one_argument<greater>},
    {"gt", with_one_argument<greater>},
    {"greaterthan", with_one_argument<greater>},
    {">=", with_one_argument<greater_or_equal>},
    {"ge", with_one_argument<greater_or_equal>},
};

}  // namespace

Builtin find_test(std::string_view name) {
  return find_builtin(tests, name);
}

}  // namespace burro::jinja
