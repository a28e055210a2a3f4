#include "api/machine/devices.hpp"

#include "backends/cuda/cuda_device.hpp"
#include "backends/vulkan/vulkan_device.hpp"
#include "base/log.hpp"

namespace burro {
namespace {

std::unique_ptr<gpu::Device> open_kind(DeviceKind kind, int index, bool allows_software) {
  return kind == DeviceKind::cuda ? cuda::open_device(index)
                                  : vulkan::open_device({index, allows_software});
}

std::unique_ptr<gpu::Device> open_any_gpu() {
  for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::vulkan}) {
    try {
      return open_kind(kind, 0, false);
    } catch (const Error& error) {
      log::debug("device: {}", error.what());
    }
  }
  log::info("no GPU was found, so the model runs on the CPU");
  return nullptr;
}

}  // namespace

std::unique_ptr<gpu::Device> open_device(const DeviceOptions& options) {
  if (options.kind == DeviceKind::cpu || options.offload.layers == 0) {
    return nullptr;
  }
  if (options.kind) {
    return open_kind(*options.kind, options.index, true);
  }
  return options.offload.layers || options.offload.keeps_experts_on_cpu ? open_any_gpu() : nullptr;
}

}  // namespace burro
