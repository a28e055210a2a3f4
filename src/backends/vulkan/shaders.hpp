#pragma once

#include <cstdint>
#include <span>

#include "backends/gpu/kernel_list.hpp"

namespace burro::vulkan {

// As SPIR-V. The build writes this function.
std::span<const uint32_t> shader_of(gpu::Kernel kernel);

}  // namespace burro::vulkan
