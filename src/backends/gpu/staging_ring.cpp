#include "backends/gpu/staging_ring.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"

namespace burro::gpu {
namespace {

constexpr int64_t least_capacity = int64_t{32} << 20;

}  // namespace

int64_t StagingRing::take(int64_t bytes, Device& device, FunctionRef<void(int64_t bytes)> replace) {
  if (used_ + bytes > capacity_) {
    device.finish();
    clear();
  }
  if (capacity_ == 0 || bytes > capacity_) {
    const int64_t wanted = std::max(bytes, least_capacity);
    capacity_ = 0;  // in case `replace` throws
    replace(wanted);
    capacity_ = wanted;
  }
  return std::exchange(used_, round_up(used_ + bytes, buffer_alignment));
}

}  // namespace burro::gpu
