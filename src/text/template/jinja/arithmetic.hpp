#pragma once

#include "text/template/jinja/value.hpp"

// Python's operators, on integers of 64 bits: an overflow is an error.
namespace burro::jinja {

Value negate(const Value& value);
Value add(const Value& left, const Value& right);
Value subtract(const Value& left, const Value& right);
Value multiply(const Value& left, const Value& right);
Value divide(const Value& left, const Value& right);
Value floor_divide(const Value& left, const Value& right);
Value modulo(const Value& left, const Value& right);
Value power(const Value& left, const Value& right);

// Jinja's `~`.
Value concatenate(const Value& left, const Value& right);

// Rounds toward zero.
int64_t truncate_to_integer(double number);

}  // namespace burro::jinja
