// Takes the place of the real MappedFile, since AddressSanitizer cannot see the end of a mapping.

#include <fstream>

#include "base/error.hpp"
#include "base/mapped_file.hpp"

namespace burro {

MappedFile::MappedFile(const std::filesystem::path& path) : path_(path) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) {
    fail("{} is not a regular file", path.string());
  }
  data_ = new std::byte[size_];
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(data_), size_);
}

MappedFile::~MappedFile() {
  delete[] data_;
}

void MappedFile::release(std::span<const std::byte> /*range*/) const {}

}  // namespace burro
