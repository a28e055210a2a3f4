#pragma once

#include <memory>
#include <optional>

#include "backends/gpu/device.hpp"
#include "backends/vulkan/device_choice.hpp"

namespace burro::vulkan {

// Fails with the reason if there is none.
std::unique_ptr<gpu::Device> open_device(const DeviceChoice& choice);

}  // namespace burro::vulkan
