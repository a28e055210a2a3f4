#include "formats/tensor_table.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"

namespace burro {
namespace {

// Beyond any real file, and small enough that sums and products of sizes cannot overflow.
constexpr int64_t max_extent = int64_t{1} << 56;

bool is_possible(const TensorClaim& claim) {
  int64_t room = max_extent;
  for (const int64_t size : claim.shape) {
    if (size < 0 || size > room) {
      return false;
    }
    room /= std::max<int64_t>(size, 1);
  }
  const int64_t columns = claim.shape.empty() ? 1 : claim.shape.back();
  return columns % traits(claim.type).block_elements == 0;
}

int64_t end_of(const TensorClaim& claim) {
  return static_cast<int64_t>(claim.offset) + byte_size(claim.type, element_count(claim.shape));
}

void check_fit(const MappedFile& file, int64_t data_start, const std::vector<TensorClaim>& claims) {
  const std::string path = file.path().string();
  const int64_t file_bytes = std::ssize(file.bytes());
  int64_t end = 0;
  for (const TensorClaim& claim : claims) {
    if (!is_possible(claim) || claim.offset > max_extent) {
      fail("{} is corrupt: tensor {} cannot be {} {} at offset {}", path, claim.name,
           traits(claim.type).name, to_string(claim.shape), claim.offset);
    }
    end = std::max(end, data_start + end_of(claim));
  }
  if (end > file_bytes) {
    fail("{} is truncated: the last {} of {} are missing; download it again", path,
         format_bytes(end - file_bytes), format_bytes(end));
  }
}

// Otherwise a small file could describe a model of any size.
void check_apart(const MappedFile& file, std::vector<TensorClaim> claims) {
  std::erase_if(claims, [](const TensorClaim& claim) { return element_count(claim.shape) == 0; });
  std::ranges::sort(claims, {}, &TensorClaim::offset);
  const auto first = std::ranges::adjacent_find(claims, [](const auto& one, const auto& next) {
    return end_of(one) > static_cast<int64_t>(next.offset);
  });
  if (first != claims.end()) {
    fail("{} is corrupt: its tensors {} and {} overlap", file.path().string(), first->name,
         std::next(first)->name);
  }
}

}  // namespace

void check_name(std::string_view name, const std::filesystem::path& file, size_t most_bytes) {
  const auto is_control = [](unsigned char byte) { return std::iscntrl(byte) != 0; };
  if (name.size() > most_bytes || !utf8::is_valid(name) ||
      std::any_of(name.begin(), name.end(), is_control)) {
    fail("{} is corrupt: a name in it is unprintable or longer than {} bytes", file.string(),
         most_bytes);
  }
}

void add_tensors(const std::shared_ptr<const MappedFile>& file, int64_t data_start,
                 const std::vector<TensorClaim>& claims, Checkpoint& checkpoint) {
  check_fit(*file, data_start, claims);
  check_apart(*file, claims);
  for (const auto& [name, type, shape, offset] : claims) {
    Weight weight = Weight::from_file(name, type, shape, file, data_start + offset);
    if (!checkpoint.tensors.emplace(name, std::move(weight)).second) {
      fail("{} holds a second tensor named {}", file->path().string(), name);
    }
  }
}

}  // namespace burro
