#include "text/template/jinja/format_spec.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "text/template/jinja/printing.hpp"

namespace burro::jinja {
namespace {

constexpr int64_t default_precision = 6;
constexpr int64_t max_precision = 300;
constexpr std::string_view decimal_digits = "0123456789";

bool is_one_of(char character, std::string_view choices) {
  return choices.find(character) != std::string_view::npos;
}

// Zero if `rest` starts with none of `choices`.
char take_one_of(std::string_view& rest, std::string_view choices) {
  if (rest.empty() || !is_one_of(rest.front(), choices)) {
    return 0;
  }
  Budget::spend();
  const char taken = rest.front();
  rest.remove_prefix(1);
  return taken;
}

int64_t take_count(std::string_view& rest) {
  int64_t count = 0;
  while (const char digit = take_one_of(rest, decimal_digits)) {
    count = std::min<int64_t>(10 * count + (digit - '0'), max_string_bytes + 1);
  }
  return count;
}

std::optional<int64_t> take_precision(std::string_view& rest) {
  return take_one_of(rest, ".") != 0 ? std::optional(take_count(rest)) : std::nullopt;
}

Text align(std::string_view prefix, const Text& body, char alignment, const FormatSpec& spec) {
  const int64_t margin =
      std::max<int64_t>(0, spec.width - static_cast<int64_t>(prefix.size() + body.length()));
  const int64_t before = alignment == '<' ? 0 : alignment == '^' ? margin / 2 : margin;
  TextBuilder result;
  result.append(alignment == '=' ? prefix : "");
  result.repeat(spec.fill.view(), before);
  result.append(alignment == '=' ? "" : prefix);
  result.append(body);
  result.repeat(spec.fill.view(), margin - before);
  return result.finish();
}

std::string integer_digits(int64_t integer, const FormatSpec& spec) {
  const uint64_t magnitude = integer < 0 ? -static_cast<uint64_t>(integer) : integer;
  const std::string pattern =
      fmt::format("{{:0{}{}}}", std::max<int64_t>(spec.precision.value_or(1), 1),
                  spec.type != 0 ? spec.type : 'd');
  return fmt::format(fmt::runtime(pattern), magnitude);
}

std::string float_digits(double number, const FormatSpec& spec) {
  const int64_t precision = spec.precision.value_or(default_precision);
  if (is_one_of(spec.type, "sbdoxX")) {
    fail("the format '{}' does not suit this number", spec.type);
  }
  if (spec.type == '%') {
    return fmt::format("{:.{}f}%", 100 * std::abs(number), precision);
  }
  if (spec.type != 0) {
    const std::string pattern = fmt::format("{{:.{}{}}}", precision, spec.type);
    return fmt::format(fmt::runtime(pattern), std::abs(number));
  }
  if (spec.precision) {
    fail("a format with a precision needs a type, such as f or g");
  }
  return std::string(to_text(std::abs(number)).view());
}

Text format_number(const Value& value, const FormatSpec& spec) {
  if (spec.precision > max_precision) {
    fail("the precision of a number is above the limit of {}", max_precision);
  }
  Budget::spend(spec.precision.value_or(default_precision));
  const bool as_integer = value.is_integer() && (spec.type == 0 || is_one_of(spec.type, "bdoxX"));
  std::string digits =
      as_integer ? integer_digits(value.integer(), spec) : float_digits(value.number(), spec);
  if (spec.grouping != 0) {
    for (size_t end = std::min(digits.find_first_not_of(decimal_digits), digits.size()); end > 3;) {
      end -= 3;
      digits.insert(end, 1, spec.grouping);
    }
  }
  std::string prefix;
  if (std::signbit(value.number()) || spec.sign != '-') {
    prefix += std::signbit(value.number()) ? '-' : spec.sign;
  }
  if (spec.alternate && is_one_of(spec.type, "boxX")) {
    prefix += {'0', spec.type};
  }
  return align(prefix, Text(digits), spec.alignment != 0 ? spec.alignment : '>', spec);
}

}  // namespace

FormatSpec parse_brace_spec(const Text& text) {
  constexpr std::string_view alignments = "<>^=";
  FormatSpec spec;
  std::string_view rest = text.view();
  const size_t second = text.next_offset(0);
  const bool has_fill = second < rest.size() && is_one_of(rest[second], alignments);
  if (has_fill) {
    spec.fill = text.part(0, second);
    rest.remove_prefix(second);
  }
  spec.alignment = take_one_of(rest, alignments);
  if (const char sign = take_one_of(rest, "+- ")) {
    spec.sign = sign;
  }
  spec.alternate = take_one_of(rest, "#") != 0;
  if (!has_fill && take_one_of(rest, "0") != 0) {
    spec.fill = Text("0");
    spec.alignment = spec.alignment != 0 ? spec.alignment : '=';
  }
  spec.width = take_count(rest);
  spec.grouping = take_one_of(rest, ",_");
  spec.precision = take_precision(rest);
  spec.type = take_one_of(rest, "sbdoxXeEfFgG%");
  if (!rest.empty() || (spec.precision && is_one_of(spec.type, "bdoxX"))) {
    fail("the format '{}' is not supported", text.view());
  }
  return spec;
}

FormatSpec take_percent_spec(std::string_view& rest) {
  FormatSpec spec;
  std::string flags;
  while (const char flag = take_one_of(rest, "-+ #0")) {
    flags += flag;
  }
  spec.sign = is_one_of('+', flags) ? '+' : is_one_of(' ', flags) ? ' ' : '-';
  spec.alternate = is_one_of('#', flags);
  spec.width = take_count(rest);
  spec.precision = take_precision(rest);
  spec.type = take_one_of(rest, "srdioxXeEfFgG");
  if (spec.type == 0) {
    fail("the format has a % that is incomplete or not supported");
  }
  spec.alignment = is_one_of('-', flags) ? '<' : '>';
  if (spec.alignment == '>' && is_one_of('0', flags) && !is_one_of(spec.type, "sr")) {
    spec.fill = Text("0");
    spec.alignment = '=';
  }
  return spec;
}

Text format_field(const Value& value, const FormatSpec& spec) {
  if (value.is_number()) {
    return format_number(value, spec);
  }
  if (spec.type != 0 && spec.type != 's') {
    value.fail_expecting("a number to format");
  }
  const Text& text = value.text();
  const Text shown = spec.precision ? text.part(0, text.offset_of(*spec.precision)) : text;
  return align("", shown, is_one_of(spec.alignment, ">^") ? spec.alignment : '<', spec);
}

}  // namespace burro::jinja
