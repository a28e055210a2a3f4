#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "base/error.hpp"

namespace burro {
namespace {

namespace fs = std::filesystem;

void check_folder_of(const fs::path& path) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (::access(folder.c_str(), W_OK) != 0) {
    fail_with_errno("cannot write {}", path.string());
  }
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path) : path_(path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.emplace(path, O_WRONLY);
    return;
  }
  check_folder_of(path);
  const fs::path temporary =
      fmt::format("{}.{:08x}.partial", path.string(), std::random_device()());
  file_.emplace(temporary, O_WRONLY | O_CREAT | O_EXCL);
  file_->show_as(path);
  temporary_ = temporary;
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) {
    ::unlink(temporary_.c_str());
  }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  file_->write(bytes);
  bytes_written_ += static_cast<int64_t>(bytes.size());
}

void AtomicFile::commit() {
  if (temporary_.empty()) {
    return;
  }
  file_->sync();
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail_with_errno("cannot write {}", path_.string());
  }
  temporary_.clear();
}

}  // namespace burro
