#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

// What a repository holds, and the JSON documents that say so. Paths and hashes become file names
// in the cache, so whatever is read here is checked to stay inside it.
namespace burro::hub {

struct RemoteFile {
  int64_t size = 0;
  std::string git_hash;
  std::string lfs_hash;  // the SHA-256 of a large file, else empty
  std::string xet_hash;  // not used here, but huggingface_hub expects it in a stored listing

  bool is_large() const { return !lfs_hash.empty(); }

  // The hash of the content, which is also the name of its blob.
  const std::string& hash() const { return is_large() ? lfs_hash : git_hash; }
};

// By path within the repository.
using Listing = std::map<std::string, RemoteFile>;

bool is_commit(std::string_view text);

// These two read answers of the hub's API. `source` names the answer in errors.
std::string parse_commit(std::string_view json, const std::string& source);
Listing parse_tree_page(std::string_view json, const std::string& source);

// These two use huggingface_hub's format for the cache's trees/COMMIT.json.
Listing read_listing(const std::filesystem::path& file);
void write_listing(const std::filesystem::path& file, const Listing& listing);

// The weight files that a model.safetensors.index.json names.
std::set<std::string> read_shard_names(const std::filesystem::path& index);

}  // namespace burro::hub
