#include "text/template/jinja/arithmetic.hpp"

#include <cmath>

#include "base/error.hpp"
#include "text/template/jinja/formatting.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {
namespace {

[[noreturn]] void fail_on_overflow() {
  fail("an integer does not fit in 64 bits");
}

// Fails unless both are numbers.
bool are_integers(const Value& left, std::string_view symbol, const Value& right) {
  if (!left.is_number() || !right.is_number()) {
    left.require_defined();
    right.require_defined();
    fail("cannot compute {} {} {}", left.type_name(), symbol, right.type_name());
  }
  return left.is_integer() && right.is_integer();
}

void check_divisor(const Value& divisor) {
  if (divisor.number() == 0) {
    fail("division by zero");
  }
}

const Sequence* list_or_tuple(const Value& value) {
  const auto* sequence = value.get_if<Sequence>();
  return sequence != nullptr && sequence->kind() <= Sequence::Kind::tuple ? sequence : nullptr;
}

bool is_repeatable(const Value& value) {
  return value.is<Text>() || list_or_tuple(value) != nullptr;
}

Value repeat(const Value& value, int64_t count) {
  if (const auto* text = value.get_if<Text>()) {
    TextBuilder result;
    result.repeat(text->view(), count);
    return result.finish().with_markup(text->is_markup());
  }
  const Sequence& sequence = *list_or_tuple(value);
  SequenceBuilder result;
  for (int64_t round = 0; round < count && !sequence.empty(); ++round) {
    for (const Value& item : sequence) {
      result.append(item);
    }
  }
  return result.finish(sequence.kind());
}

int64_t checked_product(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    fail_on_overflow();
  }
  return product;
}

// Python's remainder has the sign of the divisor.
template <class Number>
Number with_sign_of(Number divisor, Number remainder) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

double float_remainder(double dividend, double divisor) {
  return std::copysign(with_sign_of(divisor, std::fmod(dividend, divisor)), divisor);
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent == 0) {
    return 1;
  }
  const int64_t root = integer_power(base, exponent / 2);
  return checked_product(checked_product(root, root), exponent % 2 == 1 ? base : 1);
}

}  // namespace

Value negate(const Value& value) {
  return value.is_integer() ? subtract(0, value) : Value(-value.number());
}

Value add(const Value& left, const Value& right) {
  if (left.is<Text>() && right.is<Text>()) {
    const bool markup = left.text().is_markup() || right.text().is_markup();
    return markup ? escape_html(left) + escape_html(right) : left.text() + right.text();
  }
  const Sequence* first = list_or_tuple(left);
  const Sequence* second = list_or_tuple(right);
  if (first != nullptr && second != nullptr && first->kind() == second->kind()) {
    return *first + *second;
  }
  if (!are_integers(left, "+", right)) {
    return left.number() + right.number();
  }
  int64_t sum = 0;
  if (__builtin_add_overflow(left.integer(), right.integer(), &sum)) {
    fail_on_overflow();
  }
  return sum;
}

Value subtract(const Value& left, const Value& right) {
  if (!are_integers(left, "-", right)) {
    return left.number() - right.number();
  }
  int64_t difference = 0;
  if (__builtin_sub_overflow(left.integer(), right.integer(), &difference)) {
    fail_on_overflow();
  }
  return difference;
}

Value multiply(const Value& left, const Value& right) {
  if (is_repeatable(left) && right.is_integer()) {
    return repeat(left, right.integer());
  }
  if (is_repeatable(right) && left.is_integer()) {
    return repeat(right, left.integer());
  }
  if (!are_integers(left, "*", right)) {
    return left.number() * right.number();
  }
  return checked_product(left.integer(), right.integer());
}

Value divide(const Value& left, const Value& right) {
  are_integers(left, "/", right);
  check_divisor(right);
  return left.number() / right.number();
}

Value floor_divide(const Value& left, const Value& right) {
  const bool integers = are_integers(left, "//", right);
  check_divisor(right);
  if (!integers) {
    const double multiple = left.number() - float_remainder(left.number(), right.number());
    return std::copysign(std::round(multiple / right.number()), left.number() / right.number());
  }
  const int64_t dividend = left.integer();
  const int64_t divisor = right.integer();
  if (divisor == -1) {
    return negate(left);
  }
  const bool rounded_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
  return dividend / divisor - (rounded_up ? 1 : 0);
}

Value modulo(const Value& left, const Value& right) {
  if (const auto* pattern = left.get_if<Text>()) {
    return format_with_percents(*pattern, right);
  }
  const bool integers = are_integers(left, "%", right);
  check_divisor(right);
  if (!integers) {
    return float_remainder(left.number(), right.number());
  }
  const int64_t divisor = right.integer();
  return divisor == -1 ? 0 : with_sign_of(divisor, left.integer() % divisor);
}

Value power(const Value& left, const Value& right) {
  if (are_integers(left, "**", right) && right.integer() >= 0) {
    return integer_power(left.integer(), right.integer());
  }
  const double result = std::pow(left.number(), right.number());
  if (!std::isfinite(result)) {
    fail("the result of ** is not a finite real number");
  }
  return result;
}

Value concatenate(const Value& left, const Value& right) {
  return (to_text(left) + to_text(right)).with_markup(false);
}

int64_t truncate_to_integer(double number) {
  constexpr double limit = 0x1p63;
  if (std::isnan(number) || std::abs(number) >= limit) {
    fail_on_overflow();
  }
  return static_cast<int64_t>(number);
}

}  // namespace burro::jinja
