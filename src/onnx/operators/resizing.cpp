// Resize works on one axis at a time: it takes each result's sources, and weighs them.

#include <cmath>

#include "base/log.hpp"
#include "onnx/operators.hpp"
#include "tensor/resampling.hpp"
#include "tensor/views.hpp"

namespace burro::onnx {
namespace {

constexpr double longest_result = 1 << 24;
constexpr double slack = 1e-6;             // scales are float32
constexpr int64_t numbers_per_place = 16;  // about, in the tables of a cubic filter

struct Axis {
  int number;
  int64_t length;
  double scale = 1;
  int64_t result_length = 0;
  double start = 0;  // of the region, as shares of the length
  double end = 1;
  bool aligns_by_fraction = false;

  double exact_length() const { return scale * length; }
};

struct Method {
  Method(Call& call, bool is_old)
      : mode(call.choice("mode", {"nearest", "linear", "cubic"})),
        mapping(is_old ? "asymmetric"
                       : call.choice("coordinate_transformation_mode",
                                     {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                      "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                      "tf_crop_and_resize"})),
        rounding(is_old ? "floor"
                        : call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                                       "floor", "ceil"})),
        resampling{mode == "cubic", call.number("cubic_coeff_a", -0.75), 1,
                   call.flag("exclude_outside")},
        antialiases(call.flag("antialias")),
        outside_value(call.number("extrapolation_value", 0)) {}

  bool crops() const { return mapping == "tf_crop_and_resize"; }

  std::string_view mode;
  std::string_view mapping;
  std::string_view rounding;
  Resampling resampling;
  bool antialiases;
  double outside_value;
};

double source_place(std::string_view mapping, const Axis& axis, double index) {
  const double last = axis.length - 1;
  const double centred = (index + 0.5) / axis.scale - 0.5;
  const bool is_single = axis.result_length == 1;
  if (mapping == "half_pixel_symmetric") {
    return centred + axis.length * (1 - axis.result_length / axis.exact_length()) / 2;
  }
  if (mapping == "align_corners") {
    return is_single
               ? 0
               : index * last /
                     ((axis.aligns_by_fraction ? axis.exact_length() : axis.result_length) - 1);
  }
  if (mapping == "tf_crop_and_resize") {
    const double share = is_single ? 0.5 : index / (axis.result_length - 1);
    return (axis.start + share * (axis.end - axis.start)) * last;
  }
  if (mapping == "asymmetric") {
    return index / axis.scale;
  }
  if (mapping == "tf_half_pixel_for_nn") {
    return centred + 0.5;
  }
  return mapping == "pytorch_half_pixel" && is_single ? 0 : centred;
}

// A place that is whole or halfway must not move by a rounding error.
double nearest(std::string_view rounding, double place) {
  if (rounding == "floor" || rounding == "round_prefer_ceil") {
    return std::floor(place + (rounding == "floor" ? 0 : 0.5) + slack);
  }
  return std::ceil(place - (rounding == "ceil" ? 0 : 0.5) - slack);
}

Term sample(const Term& input, const Method& method, const Axis& axis,
            const std::vector<double>& places) {
  Builder& builder = *input.builder;
  if (method.mode == "nearest") {
    Shape sources;
    for (const double place : places) {
      sources.push_back(std::clamp<double>(nearest(method.rounding, place), 0, axis.length - 1));
    }
    return take(input, builder.integers(sources), axis.number);
  }
  Resampling resampling = method.resampling;
  resampling.spread = method.antialiases ? std::max(1.0, 1 / axis.scale) : 1;
  const Taps taps = find_taps(resampling, axis.length, places);
  const Shape table{axis.result_length, taps.count};
  const Term sources = take(input, reshape(builder.integers(taps.sources), table), axis.number);
  Shape spread(input.rank() - axis.number + 1, 1);
  spread.front() = axis.result_length;
  spread.back() = taps.count;
  const Term weights = builder.constant(Array::of(input.type, spread, taps.weights));
  return dot(move_axis(sources, axis.number + 1, -1), weights, 1);
}

Term resize_axis(const Term& input, const Method& method, const Axis& axis) {
  // A filter that antialiases is as wide as the axis shrinks.
  const int64_t spanned = std::max(axis.result_length, method.antialiases ? axis.length : 0);
  input.builder->check_room(numbers_per_place * spanned);
  std::vector<double> places;
  Shape is_outside;
  for (int64_t index = 0; index < axis.result_length; ++index) {
    const double place = source_place(method.mapping, axis, index);
    const bool is_inside = place >= 0 && place <= axis.length - 1;
    is_outside.push_back(method.crops() && !is_inside ? 1 : 0);
    places.push_back(is_outside.back() != 0 ? 0 : place);
  }
  const Term result = sample(input, method, axis, places);
  return method.crops() ? select(along(input.builder->integers(is_outside), result, axis.number),
                                 method.outside_value, result)
                        : result;
}

std::vector<double> checked(std::vector<double> values, size_t count, const char* name) {
  if (values.size() != count) {
    fail("it needs {} numbers in {}, and has {}", count, name, values.size());
  }
  return values;
}

void set_scale(Axis& axis, double scale, double result_length) {
  if (!(result_length >= 1 && result_length <= longest_result) || axis.length == 0) {
    fail("an axis of {} cannot become one of {}", axis.length, result_length);
  }
  axis.scale = scale;
  axis.result_length = static_cast<int64_t>(result_length);
}

void apply_sizes(std::vector<Axis>& axes, const std::vector<double>& sizes,
                 std::string_view policy) {
  std::vector<double> scales;
  for (size_t index = 0; index < axes.size(); ++index) {
    scales.push_back(sizes[index] / axes[index].length);
  }
  for (size_t index = 0; index < axes.size(); ++index) {
    const double scale = policy == "stretch"      ? scales[index]
                         : policy == "not_larger" ? std::ranges::min(scales)
                                                  : std::ranges::max(scales);
    set_scale(axes[index], scale, std::round(scale * axes[index].length));
  }
}

std::vector<Axis> read_axes(Call& call, bool is_old, bool crops) {
  std::vector<Axis> axes;
  for (const int64_t number : call.integers("axes", stretches(0, call[0].rank()))) {
    axes.push_back({call[0].axis(number), call[0].length(number)});
  }
  const std::string_view policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  call.ignore_input(1);
  call.ignore_input(2);
  if (call.has(3)) {
    apply_sizes(axes, checked(call[3].numbers(), axes.size(), "sizes"), policy);
  } else {
    const auto scales = checked(call[is_old ? 1 : 2].numbers(), axes.size(), "scales");
    for (size_t index = 0; index < axes.size(); ++index) {
      set_scale(axes[index], scales[index], static_cast<float>(scales[index] * axes[index].length));
    }
  }
  if (crops) {
    const auto region = checked(call[1].numbers(), 2 * axes.size(), "roi");
    for (size_t index = 0; index < axes.size(); ++index) {
      axes[index].start = region[index];
      axes[index].end = region[axes.size() + index];
    }
  }
  return axes;
}

// ONNX's cases for these opsets align with the end of the scaled length before it is rounded down.
bool aligns_by_fraction(const Call& call, const Method& method, const Axis& axis) {
  constexpr int64_t last_opset = 13;
  const bool does = call.opset() <= last_opset && method.mapping == "align_corners" &&
                    axis.exact_length() - axis.result_length > slack * axis.length;
  if (does) {
    log::warn(
        "Resize aligns corners with a length of {:.1f}, as opset {} has it. onnxruntime and later "
        "opsets round it down",
        axis.exact_length(), call.opset());
  }
  return does;
}

Term resize(Call& call, bool is_old) {
  const Method method(call, is_old);
  const bool rounds = is_integer(call[0].type) && method.mode != "nearest";
  Term result = rounds ? cast(call[0], ElementType::f32) : call[0];
  for (Axis& axis : read_axes(call, is_old, method.crops())) {
    axis.aligns_by_fraction = aligns_by_fraction(call, method, axis);
    if (axis.scale != 1 || axis.start != 0 || axis.end != 1) {
      result = resize_axis(result, method, axis);
    }
  }
  return rounds ? cast(map(Function::round, {result}), call[0].type) : result;
}

}  // namespace

Operators resizing_operators() {
  return {
      {"Resize", [](Call& call) { return resize(call, call.opset() < 11); }},
      {"Upsample", [](Call& call) { return resize(call, true); }},
  };
}

}  // namespace burro::onnx
