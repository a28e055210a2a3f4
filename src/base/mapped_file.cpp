#include "base/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"

namespace burro {

MappedFile::MappedFile(const std::filesystem::path& path) : path_(path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const FileDescriptor file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (::fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    fail("{} is not a regular file", path.string());
  }
  size_ = status.st_size;
  if (size_ == 0) {
    return;
  }
  void* address = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (address == MAP_FAILED) {
    fail_with_errno("cannot map {}", path.string());
  }
  data_ = static_cast<std::byte*>(address);
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) {
    ::munmap(data_, size_);
  }
}

void MappedFile::release(std::span<const std::byte> range) const {
  if (range.empty()) {
    return;
  }
  static const size_t page_bytes = ::sysconf(_SC_PAGESIZE);
  const size_t begin = range.data() - data_;
  const size_t page_begin = begin - begin % page_bytes;
  ::madvise(data_ + page_begin, begin + range.size() - page_begin, MADV_DONTNEED);
}

}  // namespace burro
