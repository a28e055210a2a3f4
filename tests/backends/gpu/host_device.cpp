#include "host_device.hpp"

#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cmath>
#include <cstring>
#include <vector>

#include "tensor/float16.hpp"

// NOLINTBEGIN: these are CUDA's names.
namespace {

struct Index {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
};

Index threadIdx;
Index blockIdx;
boost::context::fiber* group = nullptr;

void __syncthreads() {
  boost::context::fiber* own = group;
  *own = std::move(*own).resume();
  group = own;
}

}  // namespace

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static
#define __uint_as_float std::bit_cast<float>
#define __half2float burro::half_to_float
#define __float2half burro::float_to_half
#define __ushort_as_half static_cast<uint16_t>
#define __half_as_ushort static_cast<uint16_t>
#define UNROLLED
#include "backends/cuda/kernels.cu"
// NOLINTEND

namespace burro::testing {
namespace {

using boost::context::fiber;
using gpu::Stretch;

#define BURRO_ADDRESS(name, scratch) gpu::burro_##name,
constexpr std::array kernels{BURRO_GPU_KERNELS(BURRO_ADDRESS)};

struct Allocation final : gpu::Memory {
  Allocation(int64_t bytes, int64_t& its_total) : words(bytes / 4 + 1, ~0U), total(its_total) {
    total += std::ssize(words) * 4;
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override { total -= std::ssize(words) * 4; }

  mutable std::vector<uint32_t> words;
  int64_t& total;
};

class HostDevice final : public gpu::Device {
 public:
  explicit HostDevice(const HostDeviceLimits& limits) : limits_(limits) {}

  gpu::DeviceTraits traits() const override { return {"the host", false, limits_.largest_buffer}; }
  int64_t free_bytes() const override { return limits_.claimed_bytes - allocated_; }

  std::unique_ptr<gpu::Memory> allocate(int64_t bytes) override {
    if (allocated_ + bytes > limits_.real_bytes) {
      throw gpu::OutOfDeviceMemory("the GPU ran out of memory");
    }
    return std::make_unique<Allocation>(bytes, allocated_);
  }

  void write(const Stretch& target, FunctionRef<void(std::byte*)> fill) override {
    fill(address_of(target));
  }

  void read(const Stretch& source, FunctionRef<void(const std::byte*)> take) override {
    take(address_of(source));
  }

  void copy(const Stretch& source, const Stretch& target) override {
    std::memcpy(address_of(target), address_of(source), source.bytes);
  }

  void launch(const gpu::Launch& launch) override {
    if (--limits_.launches_until_lost < 0) {
      fail("the GPU was lost");
    }
    gpu::Arguments arguments{.variant = launch.variant};
    for (int slot = 0; slot < gpu::most_buffers; ++slot) {
      if (launch.buffers[slot].bytes > limits_.largest_buffer) {
        fail("a buffer is beyond the device's range");
      }
      arguments.buffers[slot] = address_of(launch.buffers[slot]);
    }
    std::memcpy(arguments.parameters, launch.parameters.data(), launch.parameters.size());
    const auto [width, height, depth] = launch.groups;
    for (uint32_t index = 0; index < width * height * depth; ++index) {
      blockIdx = {static_cast<uint32_t>(index % width),
                  static_cast<uint32_t>(index / width % height),
                  static_cast<uint32_t>(index / width / height)};
      run_group(kernels[static_cast<size_t>(launch.kernel)], arguments);
    }
  }

  void finish() override {}

 private:
  static std::byte* address_of(const Stretch& stretch) {
    const auto* allocation = static_cast<const Allocation*>(stretch.memory);
    return allocation == nullptr
               ? nullptr
               : reinterpret_cast<std::byte*>(allocation->words.data()) + stretch.offset;
  }

  // Each thread runs to its next barrier in turn, the other way round in every second group, so
  // that a missing barrier shows.
  void run_group(void (*kernel)(gpu::Arguments), const gpu::Arguments& arguments) {
    std::vector<fiber> threads;
    for (uint32_t thread = 0; thread < gpu::group_threads; ++thread) {
      threads.emplace_back(std::allocator_arg, stacks_, [&, thread](fiber&& caller) {
        group = &caller;
        threadIdx.x = thread;
        kernel(arguments);
        return std::move(caller);
      });
    }
    if (++groups_run_ % 2 == 0) {
      std::ranges::reverse(threads);
    }
    while (!threads.empty()) {
      for (fiber& thread : threads) {
        thread = std::move(thread).resume();
      }
      std::erase_if(threads, [](const fiber& thread) { return !thread; });
    }
  }

  HostDeviceLimits limits_;
  int64_t allocated_ = 0;
  int64_t groups_run_ = 0;
  boost::context::pooled_fixedsize_stack stacks_{(32 << 10) + 256};
};

}  // namespace

std::unique_ptr<gpu::Device> make_host_device(const HostDeviceLimits& limits) {
  return std::make_unique<HostDevice>(limits);
}

}  // namespace burro::testing
