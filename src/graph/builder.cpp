#include "graph/builder.hpp"

#include <utility>

#include "base/error.hpp"

namespace burro {

ValueId GraphBuilder::constant(const Weight& weight) {
  const auto [entry, is_new] = constants_.try_emplace(weight.identity());
  if (is_new) {
    entry->second = graph_.add_value({weight.type(), weight.shape(), weight});
  }
  return entry->second;
}

CacheId GraphBuilder::cache(const CacheShape& shape) {
  graph_.caches.push_back(shape);
  return static_cast<CacheId>(graph_.caches.size() - 1);
}

ValueId GraphBuilder::tokens() {
  return append(ops::Tokens{}, ElementType::i32, {token_axis});
}

ValueId GraphBuilder::positions() {
  return append(ops::Positions{}, ElementType::i32, {token_axis});
}

ValueId GraphBuilder::gather(ValueId table, ValueId indices) {
  require(graph_.values[indices].type == ElementType::i32, "gather", table, indices);
  return append_rows(ops::Gather{table, indices}, graph_.constant(table).columns());
}

ValueId GraphBuilder::matmul(ValueId input, ValueId weight) {
  const Weight& matrix = graph_.constant(weight);
  require(width(input) == matrix.columns(), "matmul", input, weight);
  return append_rows(ops::MatMul{input, weight}, matrix.rows());
}

ValueId GraphBuilder::norm(const ops::Norm& norm) {
  require(width(norm.input) % width(norm.weight) == 0, "norm", norm.input, norm.weight);
  if (norm.bias != no_value) {
    require(width(norm.bias) == width(norm.weight), "norm", norm.weight, norm.bias);
  }
  return append_rows(norm, width(norm.input));
}

ValueId GraphBuilder::rotation_table(const ops::RotationTable& table) {
  return append_rows(table, 2 * width(table.frequencies));
}

ValueId GraphBuilder::rope(const ops::Rope& rope) {
  const bool fits = width(rope.input) % rope.head_size == 0 && width(rope.table) <= rope.head_size;
  require(fits, "rope", rope.input, rope.table);
  return append_rows(rope, width(rope.input));
}

void GraphBuilder::store_key_value(const ops::StoreKeyValue& store) {
  const CacheShape& shape = graph_.caches[store.cache];
  const bool fits = width(store.keys) == shape.heads * shape.key_size &&
                    width(store.values) == shape.heads * shape.value_size;
  require(fits, "an attention cache", store.keys, store.values);
  graph_.nodes.push_back({store, {}});
}

ValueId GraphBuilder::attention(const ops::Attention& attention) {
  const CacheShape& shape = graph_.caches[attention.cache];
  const int64_t query_width = width(attention.queries);
  if (query_width % (shape.heads * shape.key_size) != 0) {
    fail("queries {} wide cannot share {} key heads of size {} evenly", query_width, shape.heads,
         shape.key_size);
  }
  return append_rows(attention, query_width / shape.key_size * shape.value_size);
}

Routing GraphBuilder::route(const ops::Route& route) {
  if (route.count > width(route.logits)) {
    fail("cannot choose {} of {} experts", route.count, width(route.logits));
  }
  const ValueId choices = append(route, ElementType::i32, {token_axis, route.count});
  const ValueId shares = graph_.add_value({ElementType::f32, {token_axis, route.count}});
  graph_.nodes.back().outputs.push_back(shares);
  return {choices, shares};
}

ValueId GraphBuilder::experts(const ops::Experts& experts) {
  const Shape& inward = graph_.values[experts.gate].shape;
  const int64_t row_width = width(experts.input);
  require(inward.size() == 3 && inward[2] == row_width, "experts", experts.input, experts.gate);
  require(graph_.values[experts.up].shape == inward, "experts", experts.gate, experts.up);
  const Shape outward{inward[0], row_width, inward[1]};
  require(graph_.values[experts.down].shape == outward, "experts", experts.gate, experts.down);
  return append_rows(experts, row_width);
}

ValueId GraphBuilder::add(ValueId left, ValueId right) {
  require(width(left) == width(right), "add", left, right);
  return append_rows(ops::Add{left, right}, width(left));
}

ValueId GraphBuilder::multiply(ValueId left, ValueId right) {
  require(width(right) == width(left) || width(right) == 1, "multiply", left, right);
  return append_rows(ops::Multiply{left, right}, width(left));
}

ValueId GraphBuilder::activate(ValueId input, Activation activation) {
  return append_rows(ops::Activate{input, activation}, width(input));
}

Graph GraphBuilder::finish(ValueId output) {
  graph_.output = output;
  constants_.clear();
  return std::exchange(graph_, {});
}

ValueId GraphBuilder::append(Op op, ElementType type, Shape shape) {
  const ValueId output = graph_.add_value({type, std::move(shape)});
  graph_.nodes.push_back({std::move(op), {output}});
  return output;
}

ValueId GraphBuilder::append_rows(Op op, int64_t row_width) {
  return append(std::move(op), ElementType::f32, {token_axis, row_width});
}

void GraphBuilder::require(bool fits, std::string_view op, ValueId first, ValueId second) const {
  if (!fits) {
    fail("shapes {} and {} do not fit together in {}", to_string(graph_.values[first].shape),
         to_string(graph_.values[second].shape), op);
  }
}

}  // namespace burro
