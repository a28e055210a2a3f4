#pragma once

#include <cstdint>

// Each kernel of kernels/, and the floats of scratch that its groups share. The build reads this
// too.
#define BURRO_GPU_KERNELS(KERNEL) \
  KERNEL(vector_product, 256)     \
  KERNEL(tile_product, 4096)      \
  KERNEL(norm, 272)               \
  KERNEL(map, 4)                  \
  KERNEL(rope, 4)                 \
  KERNEL(store_key_value, 4)      \
  KERNEL(attention, 1808)         \
  KERNEL(route, 1296)             \
  KERNEL(sort_choices, 4)         \
  KERNEL(mix_experts, 4)

namespace burro::gpu {

using uint = uint32_t;

#define CONSTANT constexpr
#include "kernels/parameters.inc"
#undef CONSTANT

#define BURRO_NAME(name, scratch) name,
enum class Kernel { BURRO_GPU_KERNELS(BURRO_NAME) };
#undef BURRO_NAME

constexpr int most_buffers = 6;
constexpr int most_parameter_bytes = 128;
constexpr int most_routed_experts = 1024;

// What a kernel gets on CUDA.
struct Arguments {
  void* buffers[most_buffers];
  uint parameters[most_parameter_bytes / sizeof(uint)];
  uint variant;
};

}  // namespace burro::gpu
