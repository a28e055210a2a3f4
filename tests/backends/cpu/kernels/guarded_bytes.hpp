#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace burro::testing {

// Zeroed memory that ends at an unreadable page, so that running past it is a crash.
class GuardedBytes {
 public:
  explicit GuardedBytes(int64_t size) {
    const int64_t page = ::sysconf(_SC_PAGESIZE);
    mapped_bytes_ = round_up(size, page) + 2 * page;
    mapping_ = ::mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    auto* start = static_cast<std::byte*>(mapping_);
    if (mapping_ == MAP_FAILED ||
        ::mprotect(start + page, mapped_bytes_ - 2 * page, PROT_READ | PROT_WRITE) != 0) {
      fail_with_errno("cannot map guarded memory");
    }
    data_ = start + mapped_bytes_ - page - size;
  }
  explicit GuardedBytes(std::span<const float> values) : GuardedBytes(values.size_bytes()) {
    std::copy(values.begin(), values.end(), floats());
  }
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;
  ~GuardedBytes() { ::munmap(mapping_, mapped_bytes_); }

  std::byte* data() const { return data_; }
  float* floats() const { return reinterpret_cast<float*>(data_); }

 private:
  void* mapping_;
  int64_t mapped_bytes_;
  std::byte* data_;
};

}  // namespace burro::testing
