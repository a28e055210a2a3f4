#include "backends/gpu/device.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"

namespace burro::gpu {

double measure_bandwidth(Device& device) {
  constexpr int64_t beyond_any_cache = int64_t{512} << 20;
  constexpr int rounds = 4;
  constexpr int copies = 8;
  const int64_t bytes =
      std::min({beyond_any_cache, device.traits().largest_buffer, device.free_bytes() / 4}) /
      buffer_alignment * buffer_alignment;
  const Buffer source(device, bytes);
  const Buffer target(device, bytes);
  device.write(source.whole(), [&](std::byte* all) { std::fill_n(all, bytes, std::byte{1}); });
  double best = 0;
  for (int round = 0; round < rounds; ++round) {
    device.finish();
    const Stopwatch stopwatch;
    for (int copy = 0; copy < copies; ++copy) {
      device.copy(source.whole(), target.whole());
    }
    device.finish();
    best = std::max(best, 2.0 * copies * bytes / stopwatch.seconds());
  }
  return best;
}

}  // namespace burro::gpu
