#pragma once

#include <set>
#include <vector>

#include "graph/generic/ops.hpp"
#include "tensor/array.hpp"

namespace burro::generic {

class Builder;

// A tensor while a graph is built: a value, seen through a layout. algebra.hpp works on these.
struct Term {
  Builder* builder;
  ValueId value;
  ElementType type;  // F32 for a constant in F16 or BF16
  Layout layout;

  const Shape& shape() const { return layout.shape; }
  int rank() const { return layout.rank(); }
  int64_t size() const { return layout.size(); }
  int64_t length(int64_t any_axis) const { return shape()[axis(any_axis)]; }

  // A negative one counts from the end. Fails if there is no such axis.
  int axis(int64_t number) const;

  Term seen_as(Layout other) const { return {builder, value, type, std::move(other)}; }

  // Its elements, for a shape that depends on them. Throws NeedsValues unless it is constant.
  bool is_constant() const;
  std::vector<int64_t> integers() const;
  std::vector<double> numbers() const;
};

// The graph can be built only with these inputs as constants.
struct NeedsValues {
  std::set<size_t> inputs;
};

// Builds a graph of the generic tier for fixed shapes. An op on constants gives a constant.
class Builder {
 public:
  // Fails rather than compute constants that need more than `memory_bytes`.
  explicit Builder(int64_t memory_bytes = INT64_MAX);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Term input(ElementType type, const Shape& shape);
  Term constant(const Weight& weight);
  Term constant(Array array);
  Term scalar(double number, ElementType type);
  Term integers(const std::vector<int64_t>& values);

  // Call it before making a list as long as a tensor, since a view may be of any size.
  void check_room(int64_t count, ElementType type = ElementType::i64) const;

  // `type` is the one that is stored.
  Term add(TensorOp::Kind kind, const std::vector<Term>& operands, ElementType type,
           const Shape& shape);

  // Each output is given the type beside it.
  Graph finish(const std::vector<Term>& outputs, const std::vector<ElementType>& types) &&;

 private:
  friend struct Term;

  Term add_value(Value value, int lazy_depth = 0);
  Term fold(const TensorOp::Kind& kind, const std::vector<Operand>& operands, ElementType type,
            const Shape& shape);
  const Weight& known(ValueId value) const;

  int64_t memory_bytes_;
  int64_t held_bytes_ = 0;  // by the constants that have been computed
  Graph graph_;
  std::vector<int> lazy_depths_;  // by value: the longest chain that reading it computes
};

}  // namespace burro::generic
