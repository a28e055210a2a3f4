#pragma once

#include <simdjson.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "text/tokenizer/vocabulary.hpp"

namespace burro::tokenizer {

// A value in tokenizer.json, for the readers of that file only. Asking for the wrong type is an
// error that names the file and the key. A missing member reads as null.
class JsonValue {
 public:
  JsonValue(std::optional<simdjson::dom::element> element, std::string_view origin,
            std::string_view key)
      : element_(element), origin_(origin), key_(key) {}

  bool is_null() const { return !element_ || element_->is_null(); }
  bool is_string() const { return element_ && element_->is_string(); }
  bool is_list() const { return element_ && element_->is_array(); }

  std::string_view string() const { return as<std::string_view>("a string"); }
  int64_t integer() const { return as<int64_t>("an integer"); }
  double number() const { return as<double>("a number"); }
  bool flag_or(bool fallback) const { return is_null() ? fallback : as<bool>("true or false"); }
  std::string_view string_or(std::string_view fallback) const {
    return is_null() ? fallback : string();
  }

  size_t member_count() const { return object().size(); }
  size_t element_count() const { return array().size(); }

  JsonValue operator[](std::string_view key) const {
    simdjson::dom::element member;
    const bool found = object().at_key(key).get(member) == simdjson::SUCCESS;
    return {found ? std::optional(member) : std::nullopt, origin_, key};
  }

  // The elements of a list of two.
  std::array<JsonValue, 2> pair() const {
    const simdjson::dom::array list = array();
    if (list.size() != 2) {
      reject("holds a list that is not a pair");
    }
    auto element = list.begin();
    return {JsonValue(*element, origin_, key_), JsonValue(*++element, origin_, key_)};
  }

  template <class Visit>
  void for_each_member(const Visit& visit) const {
    for (const auto [key, value] : object()) {
      visit(key, JsonValue(value, origin_, key));
    }
  }

  template <class Visit>
  void for_each_element(const Visit& visit) const {
    for (const simdjson::dom::element value : array()) {
      visit(JsonValue(value, origin_, key_));
    }
  }

  [[noreturn]] void reject(std::string_view complaint) const {
    fail("{}: {} {}", origin_, excerpt(key_), complaint);
  }

  // For a string that names something unknown.
  [[noreturn]] void refuse(std::string_view what) const {
    fail("{}: the {} {} is not supported", origin_, what, excerpt(string()));
  }

 private:
  template <class Type>
  Type as(std::string_view type_name) const {
    Type value{};
    if (!element_ || element_->get(value) != simdjson::SUCCESS) {
      reject(element_ ? fmt::format("holds a value that is not {}", type_name) : "is missing");
    }
    return value;
  }

  simdjson::dom::object object() const { return as<simdjson::dom::object>("an object"); }
  simdjson::dom::array array() const { return as<simdjson::dom::array>("a list"); }

  std::optional<simdjson::dom::element> element_;
  std::string_view origin_;
  std::string_view key_;
};

}  // namespace burro::tokenizer
