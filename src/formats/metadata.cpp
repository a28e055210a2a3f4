#include "formats/metadata.hpp"

#include <array>
#include <cmath>
#include <type_traits>

#include "base/error.hpp"

namespace burro {
namespace {

template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<std::vector<T>> = true;

template <class To, class From>
std::optional<To> convert(const From& value);

template <class Element, class From>
std::optional<std::vector<Element>> convert_each(const std::vector<From>& values) {
  std::vector<Element> list;
  for (const From& value : values) {
    std::optional<Element> element = convert<Element>(value);
    if (!element) {
      return std::nullopt;
    }
    list.push_back(std::move(*element));
  }
  return list;
}

template <class To, class From>
std::optional<To> convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<To, double> && std::is_same_v<From, int64_t>) {
    return static_cast<double>(value);
  } else if constexpr (std::is_same_v<To, int64_t> && std::is_same_v<From, double>) {
    const bool is_whole = std::abs(value) < 0x1p63 && value == std::trunc(value);
    return is_whole ? std::optional(static_cast<int64_t>(value)) : std::nullopt;
  } else if constexpr (is_list<To> && is_list<From>) {
    return convert_each<typename To::value_type>(value);
  } else if constexpr (is_list<To>) {
    return convert_each<typename To::value_type>(std::vector<From>{value});
  } else {
    return std::nullopt;
  }
}

std::string_view kind_of(const MetadataValue& value) {
  constexpr std::array<std::string_view, std::variant_size_v<MetadataValue>> kinds{
      "a boolean",          "an integer",        "a number",         "a string",
      "a list of integers", "a list of numbers", "a list of strings"};
  return kinds[value.index()];
}

std::string describe(const MetadataValue& value) {
  const auto* number = std::get_if<double>(&value);
  return number != nullptr ? fmt::format("{}", *number) : std::string(kind_of(value));
}

}  // namespace

void Metadata::set(std::string key, MetadataValue value) {
  if (const auto found = positions_.find(key); found != positions_.end()) {
    entries_[found->second].second = std::move(value);
    return;
  }
  total_key_bytes_ += key.size();
  if (entries_.size() == max_entries || total_key_bytes_ > max_total_key_bytes) {
    fail("{} has too many settings: the limit is {}, with {} MiB of keys", origin_, max_entries,
         max_total_key_bytes >> 20);
  }
  positions_.emplace(key, entries_.size());
  entries_.emplace_back(std::move(key), std::move(value));
}

const MetadataValue* Metadata::lookup(std::string_view key) const {
  const auto found = positions_.find(key);
  return found == positions_.end() ? nullptr : &entries_[found->second].second;
}

template <class T>
std::optional<T> Metadata::find(std::string_view key) const {
  const MetadataValue* value = lookup(key);
  if (value == nullptr) {
    return std::nullopt;
  }
  std::optional<T> result = std::visit([](const auto& held) { return convert<T>(held); }, *value);
  if (!result) {
    fail("{}: {} must be {}, but is {}", origin_, key, kind_of(T()), describe(*value));
  }
  return result;
}

template <class T>
T Metadata::get(std::string_view key) const {
  std::optional<T> value = find<T>(key);
  if (!value) {
    fail("{} lacks the setting {}", origin_, key);
  }
  return std::move(*value);
}

template std::optional<bool> Metadata::find(std::string_view) const;
template std::optional<int64_t> Metadata::find(std::string_view) const;
template std::optional<double> Metadata::find(std::string_view) const;
template std::optional<std::string> Metadata::find(std::string_view) const;
template std::optional<std::vector<int64_t>> Metadata::find(std::string_view) const;
template std::optional<std::vector<double>> Metadata::find(std::string_view) const;
template std::optional<std::vector<std::string>> Metadata::find(std::string_view) const;

template bool Metadata::get(std::string_view) const;
template int64_t Metadata::get(std::string_view) const;
template double Metadata::get(std::string_view) const;
template std::string Metadata::get(std::string_view) const;
template std::vector<int64_t> Metadata::get(std::string_view) const;
template std::vector<double> Metadata::get(std::string_view) const;
template std::vector<std::string> Metadata::get(std::string_view) const;

}  // namespace burro
