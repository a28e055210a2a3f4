#pragma once

#include <cstdint>

#include "backends/gpu/device.hpp"
#include "base/function_ref.hpp"

namespace burro::gpu {

// Shares out the host memory through which copies reach a device. The device owns that memory.
class StagingRing {
 public:
  // The offset of room for `bytes`. When the ring is full it waits for the device, and when it is
  // too small `replace` gets the size of a new one.
  int64_t take(int64_t bytes, Device& device, FunctionRef<void(int64_t bytes)> replace);

  // For when the device has finished all copies.
  void clear() { used_ = 0; }

 private:
  int64_t capacity_ = 0;
  int64_t used_ = 0;
};

}  // namespace burro::gpu
