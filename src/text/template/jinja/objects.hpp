#pragma once

#include <functional>
#include <vector>

#include "text/template/jinja/arguments.hpp"

namespace burro::jinja {

// `inner_depth` is that of the deepest value that `function` owns.
Value make_function(std::function<Value(const Arguments&)> function, int inner_depth = 0);

// What filters such as `map` and `select` return. Templates can tell it from a list: it is true
// even if empty, has no length and no indexes, and yields each item only once.
class Generator : public Object {
 public:
  explicit Generator(Sequence items) : Object(items.depth()), items_(std::move(items)) {}

  std::string_view type_name() const override { return "generator"; }

  // Up to `count` of the items that are left.
  Sequence take(size_t count = max_list_items);

 private:
  Sequence items_;
};

inline Value make_generator(Sequence items) {
  return std::make_shared<Generator>(std::move(items));
}

// The one mutable value.
class Namespace : public Object {
 public:
  std::string_view type_name() const override { return "Namespace"; }
  void print(TextBuilder& output) const override;
  std::optional<Value> attribute(const Text& name) override;

  void set(const Text& name, Value value);

 private:
  friend class Namespaces;

  Value* find(const Text& name);

  std::vector<Dict::Entry> attributes_;
  Budget::Memory memory_;
};

// Owns the namespaces of one render. They can form cycles and endless chains, so it empties them
// all before it lets any go.
class Namespaces {
 public:
  Namespaces() = default;
  Namespaces(const Namespaces&) = delete;
  Namespaces& operator=(const Namespaces&) = delete;
  ~Namespaces();

  Value make(const Dict& attributes);

 private:
  std::vector<std::shared_ptr<Namespace>> namespaces_;
};

// An integer in a request that does not fit in 64 bits. It prints, but cannot be computed with.
class WideInteger : public Object {
 public:
  explicit WideInteger(std::string digits) : digits_(std::move(digits)) {}

  std::string_view type_name() const override { return "int of more than 64 bits"; }
  void print(TextBuilder& output) const override { output.append(digits_); }

 private:
  std::string digits_;
};

}  // namespace burro::jinja
