#include "backends/vulkan/vulkan_device.hpp"

namespace burro::vulkan {

std::unique_ptr<gpu::Device> open_device(const DeviceChoice& /*choice*/) {
  fail(
      "this burro was built without Vulkan; build it again with libvulkan-dev and glslc installed");
}

}  // namespace burro::vulkan
