#include "cli/arguments/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/letters.hpp"
#include "cli/arguments/option.hpp"

namespace burro::cli {
namespace {

constexpr double max_memory_bytes = 1e18;

// As in GNU's tools: G and GiB are powers of 1024, and GB of 1000. Returns 0 for what is no unit.
double bytes_per(const std::string& unit) {
  if (unit.empty() || unit == "b") {
    return 1;
  }
  const size_t prefix = std::string_view("kmgt").find(unit.front());
  const std::string rest = unit.substr(1);
  if (prefix == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) {
    return 0;
  }
  return std::pow(rest == "b" ? 1000 : 1024, prefix + 1);
}

}  // namespace

int64_t parse_integer(std::string_view text, int64_t low, int64_t high) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < low || value > high) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, low, high));
  }
  return value;
}

double parse_number(const std::string& text, double low, double high) {
  char* stop = nullptr;
  const double value = std::strtod(text.c_str(), &stop);
  const bool in_range = value >= low && value <= high;
  if (text.empty() || *stop != '\0' || !in_range) {
    throw UsageError(fmt::format("'{}' is not a number from {} to {}", text, low, high));
  }
  return value;
}

bool parse_boolean(std::string_view text) {
  const bool is_on = text == "1" || text == "true" || text == "yes" || text == "on";
  const bool is_off = text == "0" || text == "false" || text == "no" || text == "off";
  if (!is_on && !is_off) {
    throw UsageError(fmt::format("'{}' is not 1 or 0", text));
  }
  return is_on;
}

int64_t parse_size(const std::string& text, bool allows_zero) {
  char* unit = nullptr;
  const double amount = std::strtod(text.c_str(), &unit);
  const double bytes = amount * bytes_per(in_lower_case(*unit == ' ' ? unit + 1 : unit));
  const bool in_range = (bytes >= 1 || (allows_zero && text == "0")) && bytes <= max_memory_bytes;
  if (!in_range) {
    throw UsageError(fmt::format("'{}' is not a size such as 512M or 1.5G", text));
  }
  return static_cast<int64_t>(bytes);
}

double parse_share(const std::string& text) {
  constexpr double most = 0.99;
  if (text.ends_with('%')) {
    return parse_number(text.substr(0, text.size() - 1), 0, 100 * most) / 100;
  }
  try {
    return parse_number(text, 0, most);
  } catch (const UsageError&) {
    throw UsageError(fmt::format("'{}' is not a share such as 25% or 0.25", text));
  }
}

std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::vector<std::string_view> split_items(std::string_view text) {
  std::vector<std::string_view> items;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(',', begin), text.size());
    items.push_back(trimmed(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return items;
}

std::vector<std::string> split_names(std::string_view names) {
  std::vector<std::string> list;
  for (size_t start = 0; start < names.size(); start += list.back().size() + 1) {
    list.emplace_back(names.substr(start, names.find(',', start) - start));
  }
  return list;
}

}  // namespace burro::cli
