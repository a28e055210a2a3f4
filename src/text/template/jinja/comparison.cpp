#include "text/template/jinja/comparison.hpp"

#include <algorithm>
#include <compare>
#include <functional>
#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"

namespace burro::jinja {
namespace {

bool are_like_sequences(const Sequence* left, const Sequence* right) {
  return left != nullptr && right != nullptr && left->kind() == right->kind();
}

bool equal_texts(const Text& left, const Text& right) {
  if (left.size() != right.size()) {
    return false;
  }
  Budget::spend_on_bytes(left.size());
  return left.view() == right.view();
}

bool equal_sequences(const Sequence& left, const Sequence& right) {
  if (left.is_dict_view()) {
    return std::is_permutation(left.begin(), left.end(), right.begin(), right.end(), equal);
  }
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), equal);
}

bool equal_dicts(const Dict& left, const Dict& right) {
  const auto is_in_right = [&](const Dict::Entry& entry) {
    const Value* other = right.find(entry.first);
    return other != nullptr && equal(entry.second, *other);
  };
  return left.entries().size() == right.entries().size() &&
         std::all_of(left.entries().begin(), left.entries().end(), is_in_right);
}

std::partial_ordering compare(const Value& left, const Value& right) {
  Budget::spend();
  if (left.is_integer() && right.is_integer()) {
    return left.integer() <=> right.integer();
  }
  if (left.is_number() && right.is_number()) {
    return left.number() <=> right.number();
  }
  if (left.is<Text>() && right.is<Text>()) {
    Budget::spend_on_bytes(std::min(left.text().size(), right.text().size()));
    return left.text().view() <=> right.text().view();
  }
  const auto* first = left.get_if<Sequence>();
  const auto* second = right.get_if<Sequence>();
  if (!are_like_sequences(first, second)) {
    left.require_defined();
    right.require_defined();
    fail("cannot compare {} with {}", left.type_name(), right.type_name());
  }
  const auto [one, other] =
      std::mismatch(first->begin(), first->end(), second->begin(), second->end(), equal);
  if (one == first->end() || other == second->end()) {
    return first->size() <=> second->size();
  }
  return compare(*one, *other);
}

}  // namespace

bool equal(const Value& left, const Value& right) {
  Budget::spend();
  if (left.is<Text>()) {
    return right.is<Text>() && equal_texts(*left.get_if<Text>(), *right.get_if<Text>());
  }
  if (left.is_number()) {
    return right.is_number() && std::is_eq(compare(left, right));
  }
  if (const auto* sequence = left.get_if<Sequence>()) {
    const auto* other = right.get_if<Sequence>();
    return are_like_sequences(sequence, other) && equal_sequences(*sequence, *other);
  }
  if (left.is<Dict>()) {
    return right.is<Dict>() && equal_dicts(left.dict(), right.dict());
  }
  if (const Object* object = left.object_if()) {
    return object == right.object_if();
  }
  return left.is<None>() ? right.is<None>() : right.is<Undefined>();
}

bool unequal(const Value& left, const Value& right) {
  return !equal(left, right);
}

bool less(const Value& left, const Value& right) {
  return std::is_lt(compare(left, right));
}

bool less_or_equal(const Value& left, const Value& right) {
  return std::is_lteq(compare(left, right));
}

bool greater(const Value& left, const Value& right) {
  return std::is_gt(compare(left, right));
}

bool greater_or_equal(const Value& left, const Value& right) {
  return std::is_gteq(compare(left, right));
}

bool is_in(const Value& item, const Value& container) {
  if (const auto* text = container.get_if<Text>()) {
    return text->find(item.text().view()) != Text::nowhere;
  }
  if (const auto* dict = container.get_if<Dict>()) {
    return dict->find(item) != nullptr;
  }
  const Sequence items = items_of(container);
  return std::any_of(items.begin(), items.end(),
                     [&](const Value& other) { return equal(item, other); });
}

bool is_hashable(const Value& value) {
  const auto* sequence = value.get_if<Sequence>();
  if (sequence == nullptr) {
    return !value.is<Dict>();
  }
  Budget::spend(sequence->size());
  return sequence->kind() == Sequence::Kind::tuple &&
         std::all_of(sequence->begin(), sequence->end(), is_hashable);
}

void require_hashable(const Value& value) {
  if (!is_hashable(value)) {
    fail("a {} cannot be the key of a dict", value.type_name());
  }
}

size_t hash(const Value& value) {
  constexpr size_t multiplier = 1'000'003;
  if (const auto* text = value.get_if<Text>()) {
    Budget::spend_on_bytes(text->size());
    return std::hash<std::string_view>()(text->view());
  }
  if (const auto* tuple = value.get_if<Sequence>()) {
    return std::accumulate(
        tuple->begin(), tuple->end(), tuple->size(),
        [](size_t sum, const Value& item) { return sum * multiplier + hash(item); });
  }
  return value.is_number() ? std::hash<double>()(value.number()) : 0;
}

Sequence sorted_by(const Sequence& items, const Sequence& keys, bool reverse) {
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t left, size_t right) {
    return reverse ? less(keys[right], keys[left]) : less(keys[left], keys[right]);
  });
  SequenceBuilder result;
  for (const size_t index : order) {
    result.append(items[index]);
  }
  return result.finish();
}

}  // namespace burro::jinja
