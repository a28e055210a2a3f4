#pragma once

#include <memory>
#include <optional>

#include "backends/gpu/share.hpp"

namespace burro {

enum class DeviceKind { cpu, vulkan, cuda };

struct DeviceOptions {
  std::optional<DeviceKind> kind;
  int index = 0;
  gpu::OffloadOptions offload;
};

// Null for the CPU. A kind that was named must be there. Without one, a wish to offload takes any
// real GPU, and otherwise the CPU.
std::unique_ptr<gpu::Device> open_device(const DeviceOptions& options);

}  // namespace burro
