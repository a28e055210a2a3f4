#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"
#include "base/hash.hpp"

namespace burro::cli {

// The results of a batch so far, beside its output file, so that a run that was stopped can go on.
// After a line with its version, each line is a key, a checksum and a result.
class BatchJournal {
 public:
  // Fails if another run has it.
  explicit BatchJournal(const std::filesystem::path& output);

  // From an earlier run.
  std::optional<std::string> take(const Hash& key);

  void add(const Hash& key, std::string_view result);

  // Once the output is whole.
  void remove();

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
  std::map<std::string, std::string, std::less<>> results_;
};

}  // namespace burro::cli
