#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "base/file_descriptor.hpp"

namespace burro {

// Writes beside `path` and renames on commit, so that `path` is either whole or untouched.
// A device or a pipe, such as /dev/stdout, is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  // Without a commit, removes what was written.
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  int64_t bytes_written() const { return bytes_written_; }

  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;  // empty when there is nothing to rename or remove
  std::optional<FileDescriptor> file_;
  int64_t bytes_written_ = 0;
};

}  // namespace burro
