// Operators whose results are known when the plan is made.

#include <cmath>

#include "onnx/operators.hpp"

namespace burro::onnx {
namespace {

Term constant(Call& call) {
  Builder& builder = call.builder();
  if (call.has("value_float")) {
    return builder.scalar(call.number("value_float"), ElementType::f32);
  }
  if (call.has("value_floats")) {
    const std::vector<double> values = call.numbers("value_floats");
    return builder.constant(Array::of(ElementType::f32, {std::ssize(values)}, values));
  }
  if (call.has("value_int")) {
    return reshape(builder.integers({call.integer("value_int")}), {});
  }
  return call.has("value_ints") ? builder.integers(call.integers("value_ints"))
                                : call.tensor("value");
}

Term constant_of_shape(Call& call) {
  const Term value =
      call.has("value") ? call.tensor("value") : call.builder().scalar(0, ElementType::f32);
  return broadcast(reshape(value, {}), call[0].integers());
}

Term shape_of(Call& call) {
  const Shape& shape = call[0].shape();
  const int64_t rank = std::ssize(shape);
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound(call.integer("start", 0));
  const int64_t end = std::max(start, bound(call.integer("end", rank)));
  return call.builder().integers({shape.begin() + start, shape.begin() + end});
}

Term range(Call& call) {
  const auto number = [&](size_t input) { return reshape(call[input], {}).numbers().front(); };
  const double count = std::ceil((number(1) - number(0)) / number(2));
  if (std::isnan(count) || count > INT32_MAX) {
    fail("it has no end, or more than 2^31 elements");
  }
  const Term like = broadcast(reshape(call[0], {}), {static_cast<int64_t>(std::max(count, 0.0))});
  return like + cast(positions(like, 0), like.type) * reshape(call[2], {});
}

Term eye_like(Call& call) {
  const Term& like = call[0];
  const Term rows = positions(like, 0) + static_cast<double>(call.integer("k", 0));
  const ElementType type = call.has("dtype") ? element_type_of(call.integer("dtype")) : like.type;
  return broadcast(cast(equal(rows, positions(like, 1)), type), like.shape());
}

Term non_zero(Call& call) {
  const Term& input = call[0];
  const Shape is_set = cast(input, ElementType::boolean).integers();
  const Shape strides = Layout::dense(input.shape()).strides;
  const int64_t count = std::ranges::count(is_set, 1);
  call.builder().check_room(count * input.rank());
  Shape places;
  for (int axis = 0; axis < input.rank(); ++axis) {
    for (int64_t index = 0; index < std::ssize(is_set); ++index) {
      if (is_set[index] != 0) {
        places.push_back(index / strides[axis] % input.shape()[axis]);
      }
    }
  }
  return reshape(call.builder().integers(places), {input.rank(), count});
}

}  // namespace

Operators constant_operators() {
  return {
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"EyeLike", eye_like},
      {"NonZero", non_zero},
      {"Range", range},
      {"Shape", shape_of},
      {"Size", [](Call& call) { return reshape(call.builder().integers({call[0].size()}), {}); }},
  };
}

}  // namespace burro::onnx
