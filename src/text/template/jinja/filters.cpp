#include "text/template/jinja/filters.hpp"

#include <cmath>

#include "base/error.hpp"
#include "text/template/jinja/access.hpp"
#include "text/template/jinja/arithmetic.hpp"
#include "text/template/jinja/json.hpp"
#include "text/template/jinja/numbers.hpp"
#include "text/template/jinja/strings.hpp"

namespace burro::jinja {
namespace {

Value default_filter(const Value& subject, const Arguments& arguments) {
  const auto [fallback, boolean] = arguments.bind({{"default_value", ""}, {"boolean", false}});
  return subject.is<Undefined>() || (boolean.is_true() && !subject.is_true()) ? fallback : subject;
}

Value attribute(const Value& subject, const Value& name) {
  return find_attribute(subject, name.text()).value_or(Undefined{name.text()});
}

std::optional<double> as_float(const Value& value) {
  value.require_defined();
  if (const auto* text = value.get_if<Text>()) {
    return parse_float(strip(*text, Side::both).view());
  }
  return value.is_number() ? std::optional(value.number()) : std::nullopt;
}

Value float_filter(const Value& subject, const Arguments& arguments) {
  const auto [fallback] = arguments.bind({{"default", 0.0}});
  const std::optional<double> number = as_float(subject);
  return number ? *number : fallback;
}

Value int_filter(const Value& subject, const Arguments& arguments) {
  const auto [fallback, base] = arguments.bind({{"default", 0}, {"base", 10}});
  if (subject.is_integer()) {
    return subject.integer();
  }
  if (const auto* text = subject.get_if<Text>()) {
    if (const auto integer = parse_integer(strip(*text, Side::both).view(), base.integer())) {
      return *integer;
    }
  }
  const std::optional<double> number = as_float(subject);
  return number && std::isfinite(*number) ? truncate_to_integer(*number) : fallback;
}

Value absolute(const Value& subject) {
  return std::signbit(subject.number()) ? negate(subject) : add(subject, 0);
}

// Half to even, judged on the exact decimal expansion.
double round_to_digits(double number, int64_t digits) {
  constexpr int64_t max_digits = 300;
  if (digits >= 0) {
    Budget::spend(std::min(digits, max_digits));
    return *parse_float(fmt::format("{:.{}f}", number, std::min(digits, max_digits)));
  }
  const double unit = std::pow(10.0, -std::max(digits, -max_digits));
  return std::nearbyint(number / unit) * unit;
}

Value round_filter(const Value& subject, const Arguments& arguments) {
  const auto [precision, method] = arguments.bind({{"precision", 0}, {"method", "common"}});
  const std::string_view name = method.text().view();
  if (name == "common") {
    const double rounded = round_to_digits(subject.number(), precision.integer());
    return subject.is_integer() ? Value(truncate_to_integer(rounded)) : Value(rounded);
  }
  if (name != "ceil" && name != "floor") {
    fail("the method of round must be common, ceil or floor");
  }
  const double scale = std::pow(10.0, precision.integer());
  const double scaled = subject.number() * scale;
  return divide(truncate_to_integer(name == "ceil" ? std::ceil(scaled) : std::floor(scaled)),
                scale);
}

constexpr NamedBuiltin scalar_filters[] = {
    {"abs", without_arguments<absolute>},
    {"attr", with_one_argument<attribute>},
    {"d", default_filter},
    {"default", default_filter},
    {"float", float_filter},
    {"int", int_filter},
    {"round", round_filter},
    {"tojson", to_json},
};

}  // namespace

Builtin find_filter(std::string_view name) {
  if (const Builtin filter = find_text_filter(name)) {
    return filter;
  }
  if (const Builtin filter = find_sequence_filter(name)) {
    return filter;
  }
  return find_builtin(scalar_filters, name);
}

}  // namespace burro::jinja
