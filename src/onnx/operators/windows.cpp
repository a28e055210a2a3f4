// Convolutions and pooling.

#include "base/arithmetic.hpp"
#include "onnx/operators.hpp"
#include "tensor/views.hpp"

namespace burro::onnx {
namespace {

Shape spatial_shape(const Term& term) {
  return term.layout.axes(term.axis(2), term.rank()).shape;
}

Sliding read_explicit_sliding(Call& call, const Term& input, std::optional<Shape> kernel) {
  const size_t rank = spatial_shape(input).size();
  const Shape pads = call.integers("pads", Shape(2 * rank));
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  Sliding sliding{call.integers("kernel_shape", std::move(kernel)),
                  call.integers("strides", Shape(rank, 1)),
                  call.integers("dilations", Shape(rank, 1)),
                  {pads.begin(), middle},
                  {middle, pads.end()}};
  sliding.check(input);
  return sliding;
}

std::string_view read_automatic_padding(Call& call) {
  return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

void share_padding(Sliding& sliding, int axis, int64_t total, bool is_upper) {
  const int64_t smaller = total >> 1;  // rounds down, also below zero
  sliding.before[axis] = is_upper ? smaller : total - smaller;
  sliding.after[axis] = total - sliding.before[axis];
}

Sliding read_sliding(Call& call, const Term& input, std::optional<Shape> kernel = std::nullopt) {
  Sliding sliding = read_explicit_sliding(call, input, std::move(kernel));
  const std::string_view mode = read_automatic_padding(call);
  for (int axis = 0; axis < sliding.rank() && mode.starts_with("SAME"); ++axis) {
    const int64_t length = input.length(axis + 2);
    const int64_t step = sliding.strides[axis];
    const int64_t total = round_up(length, step) - step + sliding.reach(axis) - length;
    share_padding(sliding, axis, std::max<int64_t>(total, 0), mode == "SAME_UPPER");
  }
  return sliding;
}

Term with_bias(Call& call, const Term& sums) {
  return call.has(2) ? sums + along(call[2], sums, 1) : sums;
}

// Puts `step - 1` zeros after each element.
Term spread(const Term& term, int axis, int64_t step) {
  Shape after(term.rank() + 1);
  after[axis + 1] = step - 1;
  Shape shape = term.shape();
  shape[axis] *= step;
  return reshape(pad(insert_axis(term, axis + 1), Shape(after.size()), after, 0), shape);
}

// From [channels, outputs / groups, kernel...] to a convolution's weights, mirrored.
Term mirrored(Term weights, int64_t groups) {
  Shape shape = weights.shape();
  if (groups < 1 || shape[0] % groups != 0) {
    fail("weights of shape {} cannot be cut into {} groups", to_string(shape), groups);
  }
  for (int axis = 2; axis < weights.rank(); ++axis) {
    weights = slice(weights, axis, shape[axis] - 1, shape[axis], -1);
  }
  Shape grouped = shape;
  grouped[0] /= groups;
  grouped.insert(grouped.begin(), groups);
  shape[0] = grouped[2] * groups;
  shape[1] = grouped[1];
  return reshape(move_axis(reshape(weights, grouped), 1, 2), shape);
}

// It is a convolution over the input spread out by the strides.
Term transposed_convolution(Call& call) {
  Term input = call[0];
  Sliding sliding = read_explicit_sliding(call, input, spatial_shape(call[1]));
  const std::string_view mode = read_automatic_padding(call);
  const Shape extra = call.integers("output_padding", Shape(sliding.rank()));
  const Shape wanted = call.integers("output_shape", Shape());
  Sliding{sliding.kernel, sliding.strides, sliding.dilations, extra,
          wanted.empty() ? extra : wanted}
      .check(input);
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    const int64_t step = std::exchange(sliding.strides[axis], 1);
    input = spread(input, axis + 2, step);
    const int64_t full = input.length(axis + 2) - step + sliding.reach(axis) + extra[axis];
    if (!wanted.empty() || mode.starts_with("SAME")) {
      const int64_t total = full - (wanted.empty() ? input.length(axis + 2) : wanted[axis]);
      share_padding(sliding, axis, std::max<int64_t>(total, 0), mode == "SAME_UPPER");
      sliding.after[axis] += std::min<int64_t>(total, 0);
    }
    sliding.before[axis] = sliding.reach(axis) - 1 - sliding.before[axis];
    sliding.after[axis] = sliding.reach(axis) - step - sliding.after[axis] + extra[axis];
  }
  const int64_t groups = call.integer("group", 1);
  return with_bias(call, convolve(input, mirrored(call[1], groups), sliding, groups));
}

// Rounding up adds a window that hangs over the end, unless it would start in the padding.
Sliding with_overhang(Call& call, const Term& input, Sliding sliding) {
  for (int axis = 0; axis < sliding.rank() && call.flag("ceil_mode"); ++axis) {
    const int64_t end = sliding.before[axis] + input.length(axis + 2);
    const int64_t room = end + sliding.after[axis] - sliding.reach(axis);
    const int64_t last_start = round_up(room, sliding.strides[axis]);
    sliding.after[axis] += last_start < end ? last_start - room : 0;
  }
  return sliding;
}

Term average_pool(Call& call) {
  const Term& input = call[0];
  const Sliding stated = read_sliding(call, input);
  const Sliding sliding = with_overhang(call, input, stated);
  const Term one = call.builder().scalar(1, input.type);
  Term counted = insert_axis(insert_axis(broadcast(one, spatial_shape(input)), 0), 0);
  Sliding counting = sliding;
  if (call.flag("count_include_pad")) {
    Shape shape = counted.shape();
    for (int axis = 0; axis < sliding.rank(); ++axis) {
      shape[axis + 2] += std::exchange(counting.before[axis], 0) + stated.after[axis];
      counting.after[axis] -= stated.after[axis];
    }
    counted = broadcast(one, shape);
  }
  return pool(input, sliding, Pooling::mean) / pool(counted, counting, Pooling::mean);
}

Term places_of_maxima(const Term& input, const Term& maxima, const Sliding& sliding,
                      bool is_column_major) {
  Shape order = stretches(0, input.rank());
  std::reverse(order.begin() + 2, is_column_major ? order.end() : order.begin() + 2);
  const Term numbers =
      positions(broadcast(input.builder->scalar(0, input.type), {input.size()}), 0);
  const Term places = permute(reshape(numbers, input.layout.permuted(order).shape), order);
  const Shape axes = stretches(1 + sliding.rank(), sliding.rank());
  Term highest = move_axis(maxima, 1, -1);
  for (const int64_t axis : axes) {
    highest = insert_axis(highest, axis);
  }
  const auto nowhere = static_cast<double>(input.size());
  const Term found = select(equal(windows(input, sliding, 0), highest),
                            windows(places, sliding, nowhere), nowhere);
  return move_axis(drop_axes(reduce(Function::minimum, found, axes), axes), -1, 1);
}

Terms max_pool(Call& call) {
  const Term& input = call[0];
  const Sliding sliding = with_overhang(call, input, read_sliding(call, input));
  const bool is_column_major = call.flag("storage_order");
  Terms results{pool(input, sliding, Pooling::maximum)};
  if (call.wants(1)) {
    results.push_back(places_of_maxima(input, results[0], sliding, is_column_major));
  }
  return results;
}

Operator global_pool(Function function, bool averages) {
  return [=](Call& call) {
    return reduce(function, call[0], stretches(2, std::ssize(spatial_shape(call[0]))), averages);
  };
}

}  // namespace

Term convolution(Call& call, const Term& input, const Term& weights) {
  return convolve(input, weights, read_sliding(call, input, spatial_shape(weights)),
                  call.integer("group", 1));
}

Operators window_operators() {
  return {
      {"AveragePool", average_pool},
      {"Conv", [](Call& call) { return with_bias(call, convolution(call, call[0], call[1])); }},
      {"ConvTranspose", transposed_convolution},
      {"GlobalAveragePool", global_pool(Function::add, true)},
      {"GlobalMaxPool", global_pool(Function::maximum, false)},
      {"MaxPool", max_pool},
  };
}

}  // namespace burro::onnx
