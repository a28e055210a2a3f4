#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace burro {

using MetadataValue = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>,
                                   std::vector<double>, std::vector<std::string>>;

// Typed settings by key, in the order they were set: a GGUF header, or a JSON file with nested
// objects flattened to dotted keys ("rope_scaling.factor") and nulls left out.
// A list of booleans is one of integers. Any list that is not all numbers or all strings is
// flattened like an object, with positions for names ("chat_template.0.name").
class Metadata {
 public:
  using Entry = std::pair<std::string, MetadataValue>;

  // Flattening repeats a key for every value under it, so a small file could fill the memory.
  static constexpr size_t max_entries = size_t{1} << 20;
  static constexpr size_t max_total_key_bytes = size_t{64} << 20;

  Metadata() = default;

  // `origin` is the file that error messages name.
  explicit Metadata(std::string origin) : origin_(std::move(origin)) {}

  const std::string& origin() const { return origin_; }
  const std::vector<Entry>& entries() const { return entries_; }

  // Replaces any earlier value.
  void set(std::string key, MetadataValue value);

  // Null if the key is absent.
  const MetadataValue* lookup(std::string_view key) const;

  // T is one of MetadataValue's types. An integer serves as a double, a whole double as an integer,
  // and a single value as a list of one; any other mismatch is an error that names file and key.
  template <class T>
  std::optional<T> find(std::string_view key) const;

  // Like find, but a missing key is an error too.
  template <class T>
  T get(std::string_view key) const;

 private:
  std::string origin_;
  std::vector<Entry> entries_;
  std::map<std::string, size_t, std::less<>> positions_;
  size_t total_key_bytes_ = 0;
};

}  // namespace burro
