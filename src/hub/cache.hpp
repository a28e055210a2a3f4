#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "base/function_ref.hpp"
#include "hub/listing.hpp"

namespace burro::hub {

// One repository's folder in the Hugging Face cache, shared with the huggingface_hub package.
// Every change is atomic, so that any number of processes can use it at once.
class Cache {
 public:
  Cache(const std::filesystem::path& root, const std::string& repository);

  // Makes what huggingface_hub expects of any repository, even one whose first download broke off.
  void create() const;

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path snapshot(const std::string& commit) const;

  std::optional<std::string> main_commit() const;
  void set_main_commit(const std::string& commit) const;

  // Nothing if the files came one by one from another program.
  std::optional<Listing> listing(const std::string& commit) const;
  void set_listing(const std::string& commit, const Listing& listing) const;

  // The files that a snapshot holds, leaving out links whose blob is gone.
  std::set<std::string> paths_in(const std::string& commit) const;

  // Whether huggingface_hub noted that the commit has no such file.
  bool is_known_absent(const std::string& commit, const std::string& path) const;

  bool has_blob(const RemoteFile& file) const;

  // What is still to be downloaded, counting an interrupted download.
  int64_t missing_bytes(const RemoteFile& file) const;

  // Unless the blob is there, has `complete` finish a partial file, and makes that the blob.
  // Waits for any other process that is doing the same.
  void add_blob(const RemoteFile& file,
                FunctionRef<void(const std::filesystem::path&)> complete) const;

  // Shows a blob in a snapshot.
  void link(const std::string& commit, const std::string& path, const RemoteFile& file) const;

 private:
  std::filesystem::path blob(const RemoteFile& file) const;
  std::filesystem::path partial_blob(const RemoteFile& file) const;
  std::filesystem::path listing_file(const std::string& commit) const;

  std::filesystem::path folder_;
  std::filesystem::path locks_;
};

}  // namespace burro::hub
