#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapped_file.hpp"
#include "formats/checkpoint.hpp"
#include "formats/gguf_format.hpp"
#include "formats/tensor_table.hpp"

namespace burro::gguf {

// Far above what the largest vocabularies and models need.
constexpr uint64_t max_header_bytes = uint64_t{512} << 20;
constexpr uint64_t max_list_elements = uint64_t{1} << 24;  // in all lists together
constexpr uint64_t max_tensors = uint64_t{1} << 20;
constexpr int max_list_depth = 16;

// Reads the header of one GGUF file from front to back: the settings, then if asked the tensors.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  Metadata& settings() { return settings_; }

  // Call it at most once.
  void read_tensors(Checkpoint& checkpoint);

 private:
  void read_magic_and_version();
  void read_setting();
  void read_alignment();
  MetadataValue read_scalar(ValueType type);
  void read_list(const std::string& key, int depth);
  template <class Element>
  std::vector<Element> read_elements(ValueType type, uint64_t count);
  TensorClaim read_tensor_claim();

  std::string read_name(size_t most_bytes);
  std::string_view read_string();
  std::string_view take(uint64_t bytes);
  template <class T>
  T read();

  [[noreturn]] void reject(std::string_view problem) const;

  std::shared_ptr<const MappedFile> file_;
  Metadata settings_;
  uint64_t position_ = 0;
  uint64_t tensor_count_ = 0;
  uint64_t list_elements_ = 0;
  int64_t alignment_ = default_alignment;
};

}  // namespace burro::gguf
