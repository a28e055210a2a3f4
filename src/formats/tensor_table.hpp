#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapped_file.hpp"
#include "formats/checkpoint.hpp"
#include "tensor/weight.hpp"

// The checks between what a file's header claims and a Weight that can be trusted.
namespace burro {

constexpr size_t max_name_bytes = 1024;

// A line of a header's table of tensors, unchecked.
struct TensorClaim {
  std::string name;
  ElementType type;
  Shape shape;
  uint64_t offset;  // from the start of the file's data
};

// Fails unless `name`, which comes from `file`, is short and printable enough for a message.
void check_name(std::string_view name, const std::filesystem::path& file,
                size_t most_bytes = max_name_bytes);

// Adds a file's tensors, whose data starts at byte `data_start`. Fails if a name is taken, or if
// the tensors overlap or do not all fit into the file.
void add_tensors(const std::shared_ptr<const MappedFile>& file, int64_t data_start,
                 const std::vector<TensorClaim>& claims, Checkpoint& checkpoint);

// A mapped file's bytes as characters.
inline std::string_view text_of(const MappedFile& file) {
  return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
}

}  // namespace burro
