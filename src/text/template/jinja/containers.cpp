#include <algorithm>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "text/template/jinja/comparison.hpp"
#include "text/template/jinja/value.hpp"

namespace burro::jinja {
namespace {

// Up to this size, a dict is searched entry by entry.
constexpr size_t max_unindexed_entries = 8;

void check_item_count(size_t size) {
  if (size > max_list_items) {
    fail("a list or dict is longer than the limit of {} items", max_list_items);
  }
}

// Deepens a container to hold `item`.
void deepen(int& depth, const Value& item) {
  depth = std::max(depth, item.depth() + 1);
  if (depth > max_value_depth) {
    fail("values nest deeper than the limit of {}", max_value_depth);
  }
}

}  // namespace

struct Sequence::Storage {
  std::vector<Value> items;
  int depth = 1;
  bool growable = false;  // set only during a render, so that no other thread sees the storage
  Budget::Memory memory;

  // The test of depth also keeps the storage from coming to own itself.
  bool can_extend(const Sequence& window, const Sequence& extra) const {
    return growable && window.end() == items.data() + items.size() && extra.depth() <= depth &&
           extra.size() <= items.capacity() - items.size();
  }
};

Sequence::Sequence(std::initializer_list<Value> items, Kind kind) {
  SequenceBuilder builder;
  for (const Value& item : items) {
    builder.append(item);
  }
  *this = builder.finish(kind);
}

Sequence Sequence::as(Kind kind) const {
  Sequence result = *this;
  result.kind_ = kind;
  return result;
}

int Sequence::depth() const {
  return storage_ ? storage_->depth : 1;
}

Sequence Sequence::part(size_t begin, size_t end) const {
  Sequence result = *this;
  result.first_ += begin;
  result.size_ = std::max(begin, end) - begin;
  return result;
}

Sequence Sequence::operator+(const Sequence& right) const {
  const size_t total = size() + right.size();
  check_item_count(total);
  Sequence result = *this;
  if (!storage_ || !storage_->can_extend(*this, right)) {
    Budget::spend(size());
    result.storage_ = std::make_shared<Storage>();
    result.storage_->growable = true;
    result.storage_->depth = std::max(depth(), right.depth());
    result.storage_->memory.add(sizeof(Storage) + 2 * total * sizeof(Value));
    result.storage_->items.reserve(2 * total);
    result.storage_->items.assign(begin(), end());
  }
  Budget::spend(right.size());
  std::vector<Value>& items = result.storage_->items;
  std::copy(right.begin(), right.end(), std::back_inserter(items));
  result.first_ = items.data() + items.size() - total;
  result.size_ = total;
  return result;
}

SequenceBuilder::SequenceBuilder() : storage_(std::make_shared<Sequence::Storage>()) {
  storage_->memory.add(sizeof(Sequence::Storage));
}

void SequenceBuilder::append(Value item) {
  Budget::spend();
  check_item_count(storage_->items.size() + 1);
  deepen(storage_->depth, item);
  storage_->memory.add(sizeof(Value));
  storage_->items.push_back(std::move(item));
}

Sequence SequenceBuilder::finish(Sequence::Kind kind) {
  Sequence result;
  result.first_ = storage_->items.data();
  result.size_ = storage_->items.size();
  result.kind_ = kind;
  result.storage_ = std::move(storage_);
  return result;
}

struct Dict::Storage {
  std::vector<Entry> entries;
  std::multimap<size_t, size_t> positions_by_hash;  // a tree, which no choice of keys slows down
  int depth = 1;
  Budget::Memory memory;

  // The number of entries, if the key is absent.
  size_t position_of(const Value& key) const {
    if (positions_by_hash.empty()) {
      const auto matches = [&](const Entry& entry) { return equal(entry.first, key); };
      return std::find_if(entries.begin(), entries.end(), matches) - entries.begin();
    }
    const auto [first, last] = positions_by_hash.equal_range(hash(key));
    const auto matches = [&](const auto& slot) { return equal(entries[slot.second].first, key); };
    const auto found = std::find_if(first, last, matches);
    return found != last ? found->second : entries.size();
  }
};

std::span<const Dict::Entry> Dict::entries() const {
  return storage_ ? storage_->entries : std::span<const Entry>();
}

int Dict::depth() const {
  return storage_ ? storage_->depth : 1;
}

const Value* Dict::find(const Value& key) const {
  require_hashable(key);
  const size_t position = storage_ ? storage_->position_of(key) : 0;
  return position < entries().size() ? &entries()[position].second : nullptr;
}

DictBuilder::DictBuilder() : storage_(std::make_shared<Dict::Storage>()) {
  storage_->memory.add(sizeof(Dict::Storage));
}

bool DictBuilder::set(Value key, Value value) {
  require_hashable(key);
  deepen(storage_->depth, key);
  deepen(storage_->depth, value);
  std::vector<Dict::Entry>& entries = storage_->entries;
  if (const size_t position = storage_->position_of(key); position < entries.size()) {
    entries[position].second = std::move(value);
    return false;
  }
  Budget::spend();
  check_item_count(entries.size() + 1);
  storage_->memory.add(2 * sizeof(Dict::Entry));
  entries.emplace_back(std::move(key), std::move(value));
  if (entries.size() > max_unindexed_entries) {
    for (size_t next = storage_->positions_by_hash.size(); next < entries.size(); ++next) {
      storage_->positions_by_hash.emplace(hash(entries[next].first), next);
    }
  }
  return true;
}

void DictBuilder::set_all(const Dict& dict) {
  for (const auto& [key, value] : dict.entries()) {
    set(key, value);
  }
}

Dict DictBuilder::finish() {
  Dict result;
  result.storage_ = std::move(storage_);
  return result;
}

}  // namespace burro::jinja
