#pragma once

#include <memory>

#include "backends/gpu/device.hpp"

namespace burro::testing {

struct HostDeviceLimits {
  int64_t claimed_bytes = int64_t{1} << 30;
  int64_t real_bytes = claimed_bytes;
  int64_t largest_buffer = int64_t{1} << 30;
  int64_t launches_until_lost = INT64_MAX;
};

// Runs the CUDA kernels' own source, with a fiber for each thread. New memory is full of NaN.
std::unique_ptr<gpu::Device> make_host_device(const HostDeviceLimits& limits = {});

}  // namespace burro::testing
