#include "api/requests/json_field.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "api/requests/invalid_field.hpp"

namespace burro {
namespace {

// A field takes fifty times the memory of a digit and a comma.
constexpr size_t max_items = 1 << 21;

}  // namespace

JsonField::operator bool() const {
  return !value.is_null();
}

JsonField JsonField::operator[](std::string_view key) const {
  static const Json null;
  const auto found = value.find(std::string(key));
  return {fmt::format("{}{}{}", name, name.empty() ? "" : ".", key),
          found == value.end() ? null : *found};
}

std::vector<JsonField> JsonField::items() const {
  if (*this && !value.is_array()) {
    refuse("a list");
  }
  if (value.size() > max_items) {
    refuse(fmt::format("a list of at most {} items", max_items));
  }
  std::vector<JsonField> fields;
  fields.reserve(value.size());
  for (const Json& item : value) {
    fields.push_back({fmt::format("{}[{}]", name, fields.size()), item});
  }
  return fields;
}

int64_t JsonField::integer(int64_t low, int64_t high) const {
  // Tables and some languages write 2 as 2.0.
  constexpr double largest_exact = 0x1p53;
  const bool is_whole_float = value.is_number_float() &&
                              std::abs(value.get<double>()) <= largest_exact &&
                              value.get<double>() == std::trunc(value.get<double>());
  const bool fits = value.is_number_unsigned() ? value.get<uint64_t>() <= INT64_MAX
                                               : value.is_number_integer() || is_whole_float;
  if (!fits || value.get<int64_t>() < low || value.get<int64_t>() > high) {
    refuse(fmt::format("a whole number from {} to {}", low, high));
  }
  return value.get<int64_t>();
}

std::optional<int64_t> JsonField::limit() const {
  const int64_t count = integer(-1, INT32_MAX);
  return count < 0 ? std::nullopt : std::optional(count);
}

float JsonField::number(double low, double high) const {
  const bool fits = value.is_number() && value.get<double>() >= low && value.get<double>() <= high;
  if (!fits) {
    refuse(fmt::format("a number from {} to {}", low, high));
  }
  return value.get<float>();
}

bool JsonField::flag() const {
  if (!value.is_boolean()) {
    refuse("true or false");
  }
  return value.get<bool>();
}

std::string JsonField::text() const {
  if (!value.is_string()) {
    refuse("a string");
  }
  return value.get<std::string>();
}

void JsonField::refuse(std::string_view expected) const {
  throw InvalidField(name, fmt::format("\"{}\" must be {}", name, expected));
}

std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace burro
