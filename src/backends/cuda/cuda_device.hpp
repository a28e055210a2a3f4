#pragma once

#include <memory>

#include "backends/gpu/device.hpp"

namespace burro::cuda {

// Fails with the reason if there is none.
std::unique_ptr<gpu::Device> open_device(int index);

}  // namespace burro::cuda
