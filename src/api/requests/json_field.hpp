#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace burro {

using Json = nlohmann::ordered_json;

// A place in a request, which may be empty. A value of the wrong kind fails with the place's path.
struct JsonField {
  std::string name;  // "messages[2].content", or nothing for the whole request
  const Json& value;

  // Whether it is there and not null.
  explicit operator bool() const;

  // Empty unless this is an object that has it.
  JsonField operator[](std::string_view key) const;

  // Of a list. An empty field has none.
  std::vector<JsonField> items() const;

  int64_t integer(int64_t low, int64_t high) const;
  std::optional<int64_t> limit() const;  // nothing for -1
  float number(double low, double high) const;
  bool flag() const;
  std::string text() const;

  bool flag_or(bool otherwise) const { return *this ? flag() : otherwise; }
  std::string text_or(const std::string& otherwise) const { return *this ? text() : otherwise; }

  // "NAME must be EXPECTED"
  [[noreturn]] void refuse(std::string_view expected) const;
};

// On one line, with broken UTF-8 replaced.
std::string to_text(const Json& json);

}  // namespace burro
