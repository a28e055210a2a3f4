#include "backends/cpu/weights/weight_file.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>

#include "base/atomic_file.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/mapped_file.hpp"
#include "base/progress.hpp"
#include "base/units.hpp"
#include "platform/region.hpp"

namespace burro::cpu {
namespace {

namespace fs = std::filesystem;

// Raise it when the file or the order of panels changes.
constexpr int format_version = 2;

// What the file must leave free on its disk.
constexpr int64_t spare_disk_bytes = int64_t{1} << 30;

constexpr std::chrono::days unused_file_lifetime(30);

// With the first panel of each matrix, so that a change to a panel's layout cannot go unnoticed.
Hash make_key(std::string_view source, std::span<const Slab> slabs) {
  Hash key = Hash().then(fmt::format("burro weights {} {}", format_version, source));
  for (const Slab& slab : slabs) {
    key = key.then(bytes_of(slab.memory().size()));
    if (slab.expert == 0) {
      key = key.then(slab.matrix->first_panel());
    }
  }
  return key;
}

int64_t total_bytes(std::span<const Slab> slabs) {
  int64_t total = 0;
  for (const Slab& slab : slabs) {
    total += std::ssize(slab.memory());
  }
  return total;
}

std::optional<std::vector<Hash>> read_checksums(const fs::path& path, const Hash& key,
                                                std::span<const Slab> slabs) {
  std::vector<Hash> hashes(slabs.size() + 1);
  const size_t table_bytes = hashes.size() * sizeof(Hash);
  if (std::error_code error; fs::file_size(path, error) != total_bytes(slabs) + table_bytes) {
    return std::nullopt;
  }
  const MappedFile file(path);
  std::memcpy(hashes.data(), file.bytes().last(table_bytes).data(), table_bytes);
  if (hashes.back() != key) {
    return std::nullopt;
  }
  hashes.pop_back();
  return hashes;
}

// Those of models that are gone, and what a killed writer has left.
void remove_unused_files(const fs::path& folder) {
  const auto oldest_kept = fs::file_time_type::clock::now() - unused_file_lifetime;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path extension = entry.path().extension();
    if (extension == ".partial" ||
        (extension == ".weights" && entry.last_write_time(error) < oldest_kept)) {
      fs::remove(entry.path(), error);
    }
  }
}

void check_disk_space(const fs::path& folder, int64_t bytes) {
  std::error_code error;
  const auto available = static_cast<int64_t>(fs::space(folder, error).available);
  if (!error && available < bytes + spare_disk_bytes) {
    fail("{} has {} free, too little for {} of weights", folder.string(), format_bytes(available),
         format_bytes(bytes));
  }
}

std::vector<Hash> write_file(const fs::path& path, const Hash& key, std::span<const Slab> slabs,
                             ThreadTeam& team) {
  check_disk_space(path.parent_path(), total_bytes(slabs));
  log::debug("weights: writing {}", path.string());
  AtomicFile file(path);
  Progress progress("preparing weights", total_bytes(slabs), Progress::Unit::bytes);
  const auto size_of = [](const Slab& slab) { return slab.memory().size(); };
  const Region buffer(size_of(std::ranges::max(slabs, {}, size_of)));
  std::vector<Hash> checksums;
  for (const Slab& slab : slabs) {
    const std::span bytes(buffer.data(), size_of(slab));
    std::ranges::fill(bytes, std::byte{0});
    slab.matrix->repack(slab.expert, 1, bytes.data(), team);
    checksums.push_back(Hash().then(bytes));
    file.write(bytes);
    progress.advance(std::ssize(bytes));
  }
  file.write(std::as_bytes(std::span(checksums)));
  file.write(bytes_of(key));
  file.commit();
  return checksums;
}

// The system then reads it again in the size of page that its mapping asks for.
void drop_from_file_cache([[maybe_unused]] const fs::path& path) {
#ifdef POSIX_FADV_DONTNEED
  ::posix_fadvise(FileDescriptor(path, O_RDONLY).number(), 0, 0, POSIX_FADV_DONTNEED);
#endif
}

}  // namespace

std::vector<Hash> provide_weight_file(const fs::path& path, std::string_view source,
                                      std::span<const Slab> slabs, ThreadTeam& team) {
  const Hash key = make_key(source, slabs);
  std::error_code ignored;
  if (auto checksums = read_checksums(path, key, slabs)) {
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return *checksums;
  }
  // Processes that start together must end up with one file, or they would share nothing.
  fs::create_directories(path.parent_path(), ignored);
  const FileDescriptor folder(path.parent_path(), O_RDONLY);
  ::flock(folder.number(), LOCK_EX);
  if (auto checksums = read_checksums(path, key, slabs)) {
    return *checksums;
  }
  fs::remove(path, ignored);
  remove_unused_files(path.parent_path());
  std::vector<Hash> checksums = write_file(path, key, slabs, team);
  drop_from_file_cache(path);
  return checksums;
}

}  // namespace burro::cpu
