#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backends/gpu/kernel_list.hpp"
#include "base/error.hpp"
#include "base/function_ref.hpp"

// All that a GPU's own interface has to provide. The kernels, the layouts and the plan are shared.
namespace burro::gpu {

// Of a stretch that a kernel is given.
constexpr int64_t buffer_alignment = 256;

class OutOfDeviceMemory : public Error {
 public:
  using Error::Error;
};

// It may die while commands that use it are waiting, and dies before its device.
class Memory {
 public:
  virtual ~Memory() = default;
};

struct Stretch {
  const Memory* memory = nullptr;
  int64_t offset = 0;
  int64_t bytes = 0;

  Stretch part(int64_t first, int64_t count) const { return {memory, offset + first, count}; }
};

struct Launch {
  Kernel kernel;
  uint variant = 0;
  std::array<int64_t, 3> groups;
  std::array<Stretch, most_buffers> buffers;  // one that the kernel will not read may be empty
  std::span<const std::byte> parameters;
};

struct DeviceTraits {
  std::string name;
  bool shares_host_memory = false;
  int64_t largest_buffer = 0;
};

// Commands run in the order they are given. Once a device is lost, each of them throws an Error.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceTraits traits() const = 0;
  virtual int64_t free_bytes() const = 0;

  // Throws OutOfDeviceMemory.
  virtual std::unique_ptr<Memory> allocate(int64_t bytes) = 0;

  // `fill` and `take` get the memory itself where the host can reach it, and otherwise a copy.
  virtual void write(const Stretch& target, FunctionRef<void(std::byte*)> fill) = 0;
  virtual void read(const Stretch& source, FunctionRef<void(const std::byte*)> take) = 0;

  virtual void copy(const Stretch& source, const Stretch& target) = 0;
  virtual void launch(const Launch& launch) = 0;

  // Waits for all commands.
  virtual void finish() = 0;
};

// Memory with its size.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, int64_t bytes)
      : memory_(device.allocate(std::max(bytes, buffer_alignment))), bytes_(bytes) {}

  Stretch whole() const { return {memory_.get(), 0, bytes_}; }

 private:
  std::unique_ptr<Memory> memory_;
  int64_t bytes_ = 0;
};

// In bytes a second, read and written together, by copying within the device.
double measure_bandwidth(Device& device);

}  // namespace burro::gpu
