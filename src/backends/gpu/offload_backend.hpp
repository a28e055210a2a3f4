#pragma once

#include <memory>

#include "backends/gpu/share.hpp"

namespace burro::gpu {

// Runs on `device` what fits there and has kernels, and the rest on `host`. Its plans do not show
// the bytes of their state. The device and the team outlive it.
std::unique_ptr<Backend> make_offload_backend(std::unique_ptr<Backend> host, Device& device,
                                              ThreadTeam& team, const OffloadOptions& options);

}  // namespace burro::gpu
