#include "backends/cuda/cuda_device.hpp"

#include <cuda.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>
#include <utility>
#include <vector>

#include "backends/gpu/staging_ring.hpp"
#include "base/stopwatch.hpp"
#include "platform/shared_library.hpp"

extern "C" const unsigned long long burro_cuda_kernels[];

namespace burro::cuda {
namespace {

using gpu::Stretch;

// The kernels index words with 32 bits.
constexpr int64_t largest_buffer = int64_t{8} << 30;

// A wait spins at first, and gives the card up in the end.
constexpr double spinning_seconds = 0.02;
constexpr double patience_seconds = 20;
constexpr int64_t most_queued_groups = 1 << 20;

#define BURRO_NAME(name, scratch) "burro_" #name,
constexpr std::array kernel_names{BURRO_GPU_KERNELS(BURRO_NAME)};

struct Driver {
  SharedLibrary library{"NVIDIA's driver", {"libcuda.so.1"}};

  BURRO_IMPORT(cuCtxSetCurrent);
  BURRO_IMPORT(cuDeviceGet);
  BURRO_IMPORT(cuDeviceGetAttribute);
  BURRO_IMPORT(cuDeviceGetName);
  BURRO_IMPORT(cuDevicePrimaryCtxRelease);
  BURRO_IMPORT(cuDevicePrimaryCtxRetain);
  BURRO_IMPORT(cuGetErrorString);
  BURRO_IMPORT(cuInit);
  BURRO_IMPORT(cuLaunchKernel);
  BURRO_IMPORT(cuMemAlloc);
  BURRO_IMPORT(cuMemAllocHost);
  BURRO_IMPORT(cuMemFree);
  BURRO_IMPORT(cuMemFreeHost);
  BURRO_IMPORT(cuMemGetInfo);
  BURRO_IMPORT(cuMemcpyDtoDAsync);
  BURRO_IMPORT(cuMemcpyDtoHAsync);
  BURRO_IMPORT(cuMemcpyHtoDAsync);
  BURRO_IMPORT(cuModuleGetFunction);
  BURRO_IMPORT(cuModuleLoadData);
  BURRO_IMPORT(cuModuleUnload);
  BURRO_IMPORT(cuStreamQuery);

  void check(CUresult result, const char* doing) const {
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      throw gpu::OutOfDeviceMemory(fmt::format("the GPU ran out of memory while {}", doing));
    }
    if (result != CUDA_SUCCESS) {
      const char* text = nullptr;
      cuGetErrorString(result, &text);
      fail("CUDA failed while {}: {} (error {})", doing, text != nullptr ? text : "no reason",
           static_cast<int>(result));
    }
  }
};

// The card's one context, which any thread enters before it calls the driver.
struct Card : Driver {
  explicit Card(int index) {
    check(cuInit(0), "starting");
    check(cuDeviceGet(&device, index), "looking for the card");
    check(cuDevicePrimaryCtxRetain(&context, device), "opening the card");
  }
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card() { cuDevicePrimaryCtxRelease(device); }

  const Driver& enter() const {
    cuCtxSetCurrent(context);
    return *this;
  }

  CUdevice device = 0;
  CUcontext context = nullptr;
};

struct Allocation final : gpu::Memory {
  Allocation(const Card& its_card, int64_t bytes) : card(its_card) {
    card.check(card.enter().cuMemAlloc(&address, bytes), "allocating");
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override { card.enter().cuMemFree(address); }

  const Card& card;
  CUdeviceptr address = 0;
};

CUdeviceptr address_of(const Stretch& stretch) {
  const auto* allocation = static_cast<const Allocation*>(stretch.memory);
  return allocation == nullptr ? 0 : allocation->address + stretch.offset;
}

class CudaDevice final : public gpu::Device {
 public:
  explicit CudaDevice(int index) : card_(index) {
    card_.check(card_.enter().cuModuleLoadData(&module_, burro_cuda_kernels),
                "loading the kernels");
    for (const char* name : kernel_names) {
      card_.check(card_.cuModuleGetFunction(&kernels_.emplace_back(), module_, name),
                  "loading the kernels");
    }
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  ~CudaDevice() override {
    card_.enter().cuMemFreeHost(staging_);
    card_.cuModuleUnload(module_);
  }

  gpu::DeviceTraits traits() const override {
    std::array<char, 256> name{};
    int is_integrated = 0;
    card_.cuDeviceGetName(name.data(), name.size(), card_.device);
    card_.cuDeviceGetAttribute(&is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, card_.device);
    return {fmt::format("{} (CUDA)", name.data()), is_integrated != 0, largest_buffer};
  }

  int64_t free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    card_.check(card_.enter().cuMemGetInfo(&free, &total), "asking for free memory");
    return static_cast<int64_t>(free);
  }

  std::unique_ptr<gpu::Memory> allocate(int64_t bytes) override {
    return std::make_unique<Allocation>(card_, bytes);
  }

  void write(const Stretch& target, FunctionRef<void(std::byte*)> fill) override {
    std::byte* staged = stage(target.bytes);
    fill(staged);
    card_.check(enter().cuMemcpyHtoDAsync(address_of(target), staged, target.bytes, nullptr),
                "copying");
  }

  void read(const Stretch& source, FunctionRef<void(const std::byte*)> take) override {
    std::byte* staged = stage(source.bytes);
    card_.check(enter().cuMemcpyDtoHAsync(staged, address_of(source), source.bytes, nullptr),
                "copying");
    finish();
    take(staged);
  }

  void copy(const Stretch& source, const Stretch& target) override {
    card_.check(
        enter().cuMemcpyDtoDAsync(address_of(target), address_of(source), source.bytes, nullptr),
        "copying");
  }

  void launch(const gpu::Launch& launch) override {
    if (queued_groups_ > most_queued_groups) {
      finish();
    }
    gpu::Arguments arguments{.variant = launch.variant};
    for (int slot = 0; slot < gpu::most_buffers; ++slot) {
      arguments.buffers[slot] = std::bit_cast<void*>(address_of(launch.buffers[slot]));
    }
    std::memcpy(arguments.parameters, launch.parameters.data(), launch.parameters.size());
    void* only = &arguments;
    const auto [width, height, depth] = launch.groups;
    card_.check(enter().cuLaunchKernel(kernels_[static_cast<size_t>(launch.kernel)], width, height,
                                       depth, gpu::group_threads, 1, 1, 0, nullptr, &only, nullptr),
                "starting a kernel");
    queued_groups_ += width * height * depth;
  }

  void finish() override {
    const Stopwatch waited;
    CUresult result = CUDA_SUCCESS;
    while ((result = enter().cuStreamQuery(nullptr)) == CUDA_ERROR_NOT_READY) {
      is_lost_ = waited.seconds() > patience_seconds;
      if (waited.seconds() > spinning_seconds) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    }
    card_.check(result, "working");
    ring_.clear();
    queued_groups_ = 0;
  }

 private:
  const Driver& enter() const {
    if (is_lost_) {
      fail("the GPU has stopped answering; start burro again");
    }
    return card_.enter();
  }

  std::byte* stage(int64_t bytes) {
    const int64_t offset = ring_.take(bytes, *this, [this](int64_t capacity) {
      card_.cuMemFreeHost(std::exchange(staging_, nullptr));
      card_.check(card_.cuMemAllocHost(&staging_, capacity), "allocating");
    });
    return static_cast<std::byte*>(staging_) + offset;
  }

  Card card_;
  CUmodule module_ = nullptr;
  std::vector<CUfunction> kernels_;
  void* staging_ = nullptr;
  gpu::StagingRing ring_;
  int64_t queued_groups_ = 0;
  bool is_lost_ = false;
};

}  // namespace

std::unique_ptr<gpu::Device> open_device(int index) {
  return std::make_unique<CudaDevice>(index);
}

}  // namespace burro::cuda
