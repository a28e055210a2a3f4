#pragma once

#include "text/template/jinja/value.hpp"

// Reaching into values.
namespace burro::jinja {

// `value.name` prefers a method to an item, and `value[key]` an item to a method.
// Both yield Undefined if there is neither.
Value get_attribute(const Value& value, const Value& name);
Value get_item(const Value& value, const Value& key);

// A method of a string, list or dict, or an attribute of an object; never an item.
std::optional<Value> find_attribute(const Value& value, const Text& name);

// `value[start:stop:step]`, where None stands for an omitted part.
Value get_slice(const Value& value, const Value& start, const Value& stop, const Value& step);

bool is_iterable(const Value& value);

// What a loop over `value` visits. Uses up a generator.
Sequence items_of(const Value& value);

// The (key, value) tuples of a dict.
Sequence pairs_of(const Dict& dict);

size_t length_of(const Value& value);

}  // namespace burro::jinja
