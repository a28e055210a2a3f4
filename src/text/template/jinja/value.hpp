#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "text/template/jinja/text.hpp"

// The values of templates, which behave as Python's do in jinja2's immutable sandbox.
namespace burro::jinja {

class Value;
struct Arguments;

struct None {};

// What a missing variable, attribute or item yields: empty and false, and an error to compute with.
struct Undefined {
  Text name;
};

// An immutable list or one of its relatives: like Text, a window on shared storage.
class Sequence {
 public:
  enum class Kind { list, tuple, range, dict_keys, dict_values, dict_items };

  Sequence() = default;
  Sequence(std::initializer_list<Value> items, Kind kind);

  Kind kind() const { return kind_; }
  Sequence as(Kind kind) const;
  bool is_dict_view() const { return kind_ >= Kind::dict_keys; }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Value* begin() const { return first_; }
  const Value* end() const;
  const Value& operator[](size_t index) const;
  int depth() const;

  Sequence part(size_t begin, size_t end) const;

  // Adding again and again to the last result takes linear time in all.
  Sequence operator+(const Sequence& right) const;

 private:
  friend class SequenceBuilder;
  struct Storage;

  std::shared_ptr<Storage> storage_;
  const Value* first_ = nullptr;
  uint32_t size_ = 0;
  Kind kind_ = Kind::list;
};

class SequenceBuilder {
 public:
  SequenceBuilder();

  void append(Value item);
  Sequence finish(Sequence::Kind kind = Sequence::Kind::list);

 private:
  std::shared_ptr<Sequence::Storage> storage_;
};

// An immutable mapping that keeps the order of insertion.
class Dict {
 public:
  using Entry = std::pair<Value, Value>;

  std::span<const Entry> entries() const;
  int depth() const;

  // Null if the key is absent.
  const Value* find(const Value& key) const;

 private:
  friend class DictBuilder;
  struct Storage;

  std::shared_ptr<const Storage> storage_;
};

class DictBuilder {
 public:
  DictBuilder();

  // Returns whether the key is new. A key that is set again keeps its place.
  bool set(Value key, Value value);
  void set_all(const Dict& dict);
  Dict finish();

 private:
  std::shared_ptr<Dict::Storage> storage_;
};

// All that is not plain data: functions, macros, namespaces, generators and `loop`.
class Object {
 public:
  // `inner_depth` is that of the deepest value that the object owns.
  explicit Object(int inner_depth = 0);
  virtual ~Object() = default;

  int depth() const { return depth_; }

  virtual std::string_view type_name() const = 0;
  virtual void print(TextBuilder& output) const;
  virtual std::optional<Value> attribute(const Text& name);
  virtual bool is_callable() const { return false; }
  virtual Value call(const Arguments& arguments);

 private:
  int depth_;
  Budget::Memory memory_;
};

class Value {
 public:
  Value() = default;
  Value(None /*none*/) {}
  Value(Undefined undefined) : data_(std::move(undefined)) {}
  Value(bool flag) : data_(flag) {}
  template <std::integral Integer>
  Value(Integer integer) : data_(static_cast<int64_t>(integer)) {}
  Value(double number) : data_(number) {}
  Value(Text text) : data_(std::move(text)) {}
  Value(std::string text) : data_(Text(std::move(text))) {}
  Value(const char* text) : data_(Text(text)) {}
  Value(Sequence sequence) : data_(std::move(sequence)) {}
  Value(Dict dict) : data_(std::move(dict)) {}
  template <std::derived_from<Object> Derived>
  Value(std::shared_ptr<Derived> object) : data_(std::shared_ptr<Object>(std::move(object))) {}

  // Out of line, as inlining them at every use doubles the time to compile.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  // T is None, Undefined, bool, int64_t, double, Text, Sequence or Dict.
  template <class T>
  bool is() const {
    return std::holds_alternative<T>(data_);
  }

  // Null if the value is of another type.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&data_);
  }

  template <class T = Object>
  T* object_if() const {
    const auto* object = std::get_if<std::shared_ptr<Object>>(&data_);
    return object != nullptr ? dynamic_cast<T*>(object->get()) : nullptr;
  }

  // As in Python, a boolean is an integer, and an integer is a number.
  bool is_integer() const { return is<int64_t>() || is<bool>(); }
  bool is_number() const { return is_integer() || is<double>(); }

  // These fail on a value of another type.
  int64_t integer() const;
  double number() const;
  const Text& text() const;
  const Dict& dict() const;

  bool is_true() const;
  std::string_view type_name() const;

  // How deeply values nest inside this one. The limit on it keeps destructors off a deep stack.
  int depth() const;

  void require_defined() const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  std::variant<None, Undefined, bool, int64_t, double, Text, Sequence, Dict,
               std::shared_ptr<Object>>
      data_;
};

inline const Value* Sequence::end() const {
  return first_ + size_;
}

inline const Value& Sequence::operator[](size_t index) const {
  return first_[index];
}

}  // namespace burro::jinja
