#pragma once

#include "text/template/jinja/value.hpp"

namespace burro::jinja {

bool equal(const Value& left, const Value& right);
bool unequal(const Value& left, const Value& right);

// These fail on values that have no order, such as a string and a number.
bool less(const Value& left, const Value& right);
bool less_or_equal(const Value& left, const Value& right);
bool greater(const Value& left, const Value& right);
bool greater_or_equal(const Value& left, const Value& right);

bool is_in(const Value& item, const Value& container);

// Lists and dicts cannot be keys.
bool is_hashable(const Value& value);
void require_hashable(const Value& value);
size_t hash(const Value& value);

// `items` in the order of their `keys`; equal ones keep their order, also in reverse.
Sequence sorted_by(const Sequence& items, const Sequence& keys, bool reverse);

}  // namespace burro::jinja
