#include "hub/removal.hpp"

#include <fstream>
#include <vector>

#include "hub/files.hpp"
#include "hub/shared_blobs.hpp"

namespace burro::hub {
namespace {

namespace fs = std::filesystem;

// At any depth. A link counts, even a broken one.
std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  if (fs::exists(folder)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (!fs::is_directory(entry.symlink_status())) {
        files.push_back(entry.path());
      }
    }
  }
  return files;
}

int64_t remove_file(const fs::path& file) {
  const int64_t bytes = fs::is_symlink(file) ? 0 : facts_of(file).value_or(FileFacts{}).bytes;
  fs::remove(file);
  return bytes;
}

std::set<std::string> commits_held_by_others(const Cache& cache) {
  std::set<std::string> commits;
  for (const fs::path& ref : files_below(cache.folder() / "refs")) {
    std::string commit;
    std::ifstream(ref) >> commit;
    if (commit != cache.main_commit()) {
      commits.insert(commit);
    }
  }
  return commits;
}

// By their names alone, so that a link can never lead a removal out of the repository.
std::set<fs::path> linked_blobs(const Cache& cache) {
  std::set<fs::path> blobs;
  for (const fs::path& file : files_below(cache.folder() / "snapshots")) {
    if (fs::is_symlink(file)) {
      blobs.insert(fs::read_symlink(file).filename());
    }
  }
  return blobs;
}

void remove_if_empty(const Cache& cache) {
  if (files_below(cache.folder() / "snapshots").empty() &&
      files_below(cache.folder() / "blobs").empty()) {
    fs::remove_all(cache.folder());
  }
}

}  // namespace

int64_t remove_from_cache(const Cache& cache, const std::set<std::string>& paths) {
  const std::set<std::string> held = commits_held_by_others(cache);
  const std::set<fs::path> linked_before = linked_blobs(cache);
  int64_t freed = 0;
  for (const fs::path& snapshot : visible_entries(cache.folder() / "snapshots")) {
    for (const std::string& path : paths) {
      freed += held.contains(snapshot.filename()) ? 0 : remove_file(snapshot / path);
    }
  }
  const std::set<fs::path> still_linked = linked_blobs(cache);
  for (const fs::path& blob : visible_entries(cache.folder() / "blobs")) {
    if (linked_before.contains(blob.filename()) && !still_linked.contains(blob.filename())) {
      freed += fs::is_symlink(blob) ? remove_shared_blob(cache.folder().parent_path(), blob)
                                    : remove_file(blob);
    }
  }
  remove_if_empty(cache);
  return freed;
}

int64_t remove_unfinished_downloads(const Cache& cache) {
  int64_t freed = 0;
  for (const fs::path& blob : visible_entries(cache.folder() / "blobs")) {
    freed += blob.extension() == ".incomplete" ? remove_file(blob) : 0;
  }
  remove_if_empty(cache);
  return freed;
}

}  // namespace burro::hub
