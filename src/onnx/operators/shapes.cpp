// Operators that rearrange. Most are views, and cost nothing when the plan runs.

#include "base/arithmetic.hpp"
#include "onnx/operators.hpp"
#include "tensor/views.hpp"

namespace burro::onnx {
namespace {

Term reshape_to(Call& call) {
  const Term& input = call[0];
  Shape shape = call[1].integers();
  const bool keeps_zeros = call.flag("allowzero");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    shape[axis] = shape[axis] == 0 && !keeps_zeros ? input.length(axis) : shape[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = input.size() / std::max<int64_t>(checked_element_count(shape), 1);
  }
  return reshape(input, shape);
}

Term squeeze(Call& call) {
  const Term& input = call[0];
  Shape all = stretches(0, input.rank());
  std::erase_if(all, [&](int64_t axis) { return input.length(axis) != 1; });
  return drop_axes(input, call.list("axes", 1, all));
}

Term unsqueeze(Call& call) {
  Term result = call[0];
  Shape axes = call.list("axes", 1);
  const int64_t rank = result.rank() + std::ssize(axes);
  for (int64_t& axis : axes) {
    axis += axis < 0 && axis >= -rank ? rank : 0;
  }
  std::ranges::sort(axes);
  for (const int64_t axis : axes) {
    result = insert_axis(result, axis);
  }
  return result;
}

Term transpose(Call& call) {
  const int rank = call[0].rank();
  return permute(call[0], call.integers("perm", stretches(rank - 1, 1, rank, -1)));
}

Term slice_one_axis(const Term& input, int64_t axis, int64_t start, int64_t end, int64_t step) {
  if (step == 0) {
    fail("a step is 0");
  }
  const int64_t length = input.length(axis);
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto bound = [&](int64_t index) {
    return std::clamp(index < 0 ? index + length : index, lowest, length + lowest);
  };
  step = std::clamp(step, -max_elements, max_elements);
  const int64_t first = length > 0 ? std::max<int64_t>(bound(start), 0) : bound(start);
  const int64_t distance = step > 0 ? bound(end) - first : first - bound(end);
  return slice(input, axis, first,
               divide_rounding_up(std::max<int64_t>(distance, 0), std::abs(step)), step);
}

Term slice_axes(Call& call) {
  const Shape starts = call.list("starts", 1);
  const Shape ends = call.list("ends", 2);
  const Shape axes = call.list("axes", 3, stretches(0, std::ssize(starts)));
  const Shape steps = call.list("steps", 4, Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    fail("its starts, ends, axes and steps differ in number");
  }
  Term result = call[0];
  for (size_t index = 0; index < starts.size(); ++index) {
    result = slice_one_axis(result, axes[index], starts[index], ends[index], steps[index]);
  }
  return result;
}

Terms split(Call& call) {
  const Term& input = call[0];
  const int64_t axis = call.integer("axis", 0);
  const int64_t count = std::max<int64_t>(call.output_count(), 1);
  call.ignore({"num_outputs"});
  Shape even(count, divide_rounding_up(input.length(axis), count));
  even.back() = input.length(axis) - even.front() * (count - 1);
  Terms parts;
  int64_t first = 0;
  for (const int64_t length : call.list("split", 1, even)) {
    parts.push_back(slice(input, axis, first, length));
    first += length;
  }
  return parts;
}

Term tile(Call& call) {
  const Shape repeats = call[1].integers();
  Term result = call[0];
  for (int64_t axis = 0; axis < std::ssize(repeats); ++axis) {
    Shape shape = result.shape();
    const Term repeated = insert_axis(result, result.axis(axis), repeats[axis]);
    shape[axis] *= repeats[axis];
    result = reshape(repeated, shape);
  }
  return result;
}

// Each place of the result reads the one that `mode` finds for it.
Term pad_from_itself(const Term& input, int axis, int64_t before, int64_t after,
                     std::string_view mode) {
  const int64_t length = input.length(axis);
  const int64_t period = std::max<int64_t>(mode == "wrap" ? length : 2 * length - 2, 1);
  input.builder->check_room(before + length + after);
  Shape sources;
  for (int64_t place = -before; place < length + after; ++place) {
    const int64_t phase = (place % period + period) % period;
    const int64_t turned = phase < length ? phase : period - phase;
    sources.push_back(mode == "edge" ? std::max<int64_t>(std::min(place, length - 1), 0) : turned);
  }
  return take(input, input.builder->integers(sources), axis);
}

Term pad_axes(Call& call) {
  const Term& input = call[0];
  const Shape amounts = call.list("pads", 1);
  const Shape axes = call.list("axes", 3, stretches(0, input.rank()));
  const auto is_too_far = [](int64_t amount) { return amount < INT32_MIN || amount > INT32_MAX; };
  if (amounts.size() != 2 * axes.size() || std::ranges::any_of(amounts, is_too_far)) {
    fail("the pads {} do not fit the shape {}", to_string(amounts), to_string(input.shape()));
  }
  // Before and after each axis.
  std::array<Shape, 2> added{Shape(input.rank()), Shape(input.rank())};
  std::array<Shape, 2> cut = added;
  for (size_t index = 0; index < amounts.size(); ++index) {
    (amounts[index] < 0 ? cut : added)[index / axes.size()][input.axis(axes[index % axes.size()])] =
        amounts[index];
  }
  const Argument fill = call.has(2) ? Argument(call[2]) : call.number("value", 0);
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant") {
    return pad(pad(input, added[0], added[1], fill), cut[0], cut[1], fill);
  }
  Term result = pad(input, cut[0], cut[1], fill);
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (added[0][axis] != 0 || added[1][axis] != 0) {
      result = pad_from_itself(result, axis, added[0][axis], added[1][axis], mode);
    }
  }
  return result;
}

struct Blocks {
  explicit Blocks(Call& call) : input(call[0]), side(call.integer("blocksize")) {
    if (input.rank() != 4 || side < 1 || side > INT16_MAX) {
      fail("it needs an input with 4 axes, and a block size from 1 to {}", INT16_MAX);
    }
  }

  Term input;
  int64_t side;
};

Term depth_to_space(Call& call) {
  const auto [input, side] = Blocks(call);
  const Shape& shape = input.shape();
  const int64_t depth = shape[1] / (side * side);
  const Term moved =
      call.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? permute(reshape(input, {shape[0], side, side, depth, shape[2], shape[3]}),
                    {0, 3, 4, 1, 5, 2})
          : permute(reshape(input, {shape[0], depth, side, side, shape[2], shape[3]}),
                    {0, 1, 4, 2, 5, 3});
  return reshape(moved, {shape[0], depth, shape[2] * side, shape[3] * side});
}

Term space_to_depth(Call& call) {
  const auto [input, side] = Blocks(call);
  const Shape& shape = input.shape();
  const Term cut =
      reshape(input, {shape[0], shape[1], shape[2] / side, side, shape[3] / side, side});
  const bool has_depth_inside = call.choice("mode", {"DCR", "CRD"}) == "DCR";
  return reshape(permute(cut, has_depth_inside ? Shape{0, 3, 5, 1, 2, 4} : Shape{0, 1, 3, 5, 2, 4}),
                 {shape[0], shape[1] * side * side, shape[2] / side, shape[3] / side});
}

Terms dropout(Call& call) {
  call.ignore({"ratio", "seed"});
  call.ignore_input(1);
  const bool is_training = call.has(2) && call.integer_input(2) != 0;
  if (is_training && !(call.has(1) && call[1].numbers() == std::vector{0.0})) {
    fail("training is not supported");
  }
  return {call[0], broadcast(call.builder().scalar(1, ElementType::boolean), call[0].shape())};
}

Term expand(Call& call) {
  return broadcast(call[0], common_shape(call[0].shape(), call[1].integers()));
}

}  // namespace

Term flatten(const Term& term, int64_t axis) {
  const int split_at = axis == term.rank() ? term.rank() : term.axis(axis);
  return reshape(
      term, {term.layout.axes(0, split_at).size(), term.layout.axes(split_at, term.rank()).size()});
}

Operators shape_operators() {
  return {
      {"Concat", [](Call& call) { return join(call.all_inputs(), call.integer("axis")); }},
      {"DepthToSpace", depth_to_space},
      {"Dropout", dropout},
      {"Expand", expand},
      {"Flatten", [](Call& call) { return flatten(call[0], call.integer("axis", 1)); }},
      {"Identity", [](Call& call) { return call[0]; }},
      {"Pad", pad_axes},
      {"Reshape", reshape_to},
      {"Slice", slice_axes},
      {"SpaceToDepth", space_to_depth},
      {"Split", split},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

}  // namespace burro::onnx
