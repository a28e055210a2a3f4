#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace burro {

// A stretch of zeroed memory that costs nothing until it is touched, in huge pages where the
// system has them.
class Region {
 public:
  Region() = default;
  explicit Region(int64_t bytes);

  std::byte* data() const { return data_; }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(void* address) const;
  };

  std::unique_ptr<void, Unmap> mapping_{nullptr, Unmap{0}};
  std::byte* data_ = nullptr;
};

}  // namespace burro
