#include "hub/cache.hpp"

#include <algorithm>
#include <fstream>
#include <random>

#include "base/atomic_file.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "hub/file_lock.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

std::string folder_name(std::string repository) {
  return "models--" + repository.replace(repository.find('/'), 1, "--");
}

// -1 if there is no such file.
int64_t size_of(const fs::path& file) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  return error ? -1 : static_cast<int64_t>(size);
}

fs::path with_folders(fs::path file) {
  fs::create_directories(file.parent_path());
  return file;
}

// Backup programs leave out a folder that has this file, which starts with their standard's mark.
void mark_as_cache(const fs::path& root) {
  try {
    if (const fs::path tag = root / "CACHEDIR.TAG"; size_of(tag) < 0) {
      AtomicFile file(tag);
      file.write("Signature: 8a477f597d28d172789f06886806bc55\n");
      file.commit();
    }
  } catch (const Error& error) {
    log::debug("{}", error.what());
  }
}

}  // namespace

Cache::Cache(const fs::path& root, const std::string& repository)
    : folder_(root / folder_name(repository)), locks_(root / ".locks" / folder_name(repository)) {}

void Cache::create() const {
  fs::create_directories(folder_ / "snapshots");
  mark_as_cache(folder_.parent_path());
}

fs::path Cache::snapshot(const std::string& commit) const {
  return folder_ / "snapshots" / commit;
}

fs::path Cache::blob(const RemoteFile& file) const {
  return folder_ / "blobs" / file.hash();
}

fs::path Cache::partial_blob(const RemoteFile& file) const {
  return blob(file) += ".incomplete";
}

fs::path Cache::listing_file(const std::string& commit) const {
  return folder_ / "trees" / (commit + ".json");
}

std::optional<std::string> Cache::main_commit() const {
  std::string commit;
  std::ifstream(folder_ / "refs/main") >> commit;
  return is_commit(commit) ? std::optional(commit) : std::nullopt;
}

void Cache::set_main_commit(const std::string& commit) const {
  if (main_commit() != commit) {
    AtomicFile file(with_folders(folder_ / "refs/main"));
    file.write(commit);
    file.commit();
  }
}

std::optional<Listing> Cache::listing(const std::string& commit) const {
  try {
    return read_listing(listing_file(commit));
  } catch (const Error& error) {
    log::debug("{}", error.what());
    return std::nullopt;
  }
}

void Cache::set_listing(const std::string& commit, const Listing& listing) const {
  write_listing(with_folders(listing_file(commit)), listing);
}

std::set<std::string> Cache::paths_in(const std::string& commit) const {
  const fs::path top = snapshot(commit);
  std::set<std::string> paths;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(top, ignored)) {
    if (entry.is_regular_file(ignored)) {
      paths.insert(entry.path().lexically_relative(top).string());
    }
  }
  return paths;
}

bool Cache::is_known_absent(const std::string& commit, const std::string& path) const {
  return size_of(folder_ / ".no_exist" / commit / path) >= 0;
}

bool Cache::has_blob(const RemoteFile& file) const {
  return size_of(blob(file)) == file.size;
}

int64_t Cache::missing_bytes(const RemoteFile& file) const {
  const int64_t arrived = std::clamp<int64_t>(size_of(partial_blob(file)), 0, file.size);
  return has_blob(file) ? 0 : file.size - arrived;
}

void Cache::add_blob(const RemoteFile& file, FunctionRef<void(const fs::path&)> complete) const {
  const FileLock lock(with_folders(locks_ / (file.hash() + ".lock")), FileLock::for_the_group);
  if (!has_blob(file)) {
    complete(with_folders(partial_blob(file)));
    fs::rename(partial_blob(file), blob(file));
  }
}

void Cache::link(const std::string& commit, const std::string& path, const RemoteFile& file) const {
  const fs::path link = with_folders(snapshot(commit) / path);
  const fs::path temporary = fmt::format("{}.{:08x}", link.string(), std::random_device()());
  std::error_code no_links;
  fs::create_symlink(blob(file).lexically_relative(link.parent_path()), temporary, no_links);
  // A file system without links, such as exFAT, holds the file itself in the snapshot.
  const bool cannot_link = no_links == std::errc::operation_not_permitted ||
                           no_links == std::errc::operation_not_supported;
  if (no_links && !cannot_link) {
    fail("cannot write {}: {}", link.string(), no_links.message());
  }
  fs::rename(cannot_link ? blob(file) : temporary, link);
}

}  // namespace burro::hub
