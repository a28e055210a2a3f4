#include "backends/vulkan/vulkan_device.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "backends/gpu/staging_ring.hpp"
#include "backends/vulkan/pipelines.hpp"
#include "platform/memory.hpp"

namespace burro::vulkan {
namespace {

using gpu::Stretch;

// Drivers reset a GPU whose work takes a few seconds, so a submission is kept well under that.
constexpr int64_t most_submitted_groups = 1 << 18;
constexpr std::chrono::nanoseconds patience = std::chrono::seconds(20);

constexpr VkMemoryPropertyFlags mappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

struct Allocation final : gpu::Memory {
  VkBuffer buffer{};
  std::byte* mapped = nullptr;
  Cleanup cleanup;
};

const Allocation& allocation_of(const Stretch& stretch) {
  return static_cast<const Allocation&>(*stretch.memory);
}

class VulkanDevice final : public gpu::Device {
 public:
  explicit VulkanDevice(const DeviceChoice& choice)
      : context_(choice),
        vk_(context_.vk),
        pipelines_(context_),
        is_software_(context_.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU),
        is_integrated_(is_software_ ||
                       context_.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU),
        maps_(is_integrated_ && !choice.always_stages) {
    create_commands();
    placeholder_ = allocate(gpu::buffer_alignment);
  }

  gpu::DeviceTraits traits() const override {
    return {fmt::format("{} (Vulkan)", context_.properties.deviceName), is_integrated_,
            context_.properties.limits.maxStorageBufferRange};
  }

  // A software device names a heap of any size, and takes what the machine has.
  int64_t free_bytes() const override {
    const Context::Heaps heaps = context_.heaps();
    const uint32_t heap = heaps.memory.memoryTypes[find_type(UINT32_MAX, own_kinds())].heapIndex;
    const auto free = static_cast<int64_t>(
        heaps.budget ? heaps.budget->heapBudget[heap] - heaps.budget->heapUsage[heap]
                     : heaps.memory.memoryHeaps[heap].size - allocated_);
    const int64_t of_host = memory_budget().bytes;
    return is_software_ ? of_host
                        : std::clamp<int64_t>(free, 0, is_integrated_ ? of_host : INT64_MAX);
  }

  std::unique_ptr<gpu::Memory> allocate(int64_t bytes) override {
    return allocate_as(bytes, own_kinds(), maps_);
  }

  void write(const Stretch& target, FunctionRef<void(std::byte*)> fill) override {
    if (std::byte* mapped = allocation_of(target).mapped) {
      finish();
      fill(mapped + target.offset);
      return;
    }
    const Stretch staged = stage(target.bytes);
    fill(staging_->mapped + staged.offset);
    copy(staged, target);
  }

  void read(const Stretch& source, FunctionRef<void(const std::byte*)> take) override {
    Stretch visible = source;
    if (allocation_of(source).mapped == nullptr) {
      visible = stage(source.bytes);
      copy(source, visible);
    }
    finish();
    take(allocation_of(visible).mapped + visible.offset);
  }

  void copy(const Stretch& source, const Stretch& target) override {
    const VkBufferCopy region{static_cast<VkDeviceSize>(source.offset),
                              static_cast<VkDeviceSize>(target.offset),
                              static_cast<VkDeviceSize>(source.bytes)};
    vk_.vkCmdCopyBuffer(next_command(), allocation_of(source).buffer, allocation_of(target).buffer,
                        1, &region);
  }

  void launch(const gpu::Launch& launch) override {
    if (launches_ == Pipelines::most_launches || groups_ > most_submitted_groups) {
      finish();
    }
    std::array<VkDescriptorBufferInfo, gpu::most_buffers> buffers{};
    std::ranges::transform(launch.buffers, buffers.begin(), [&](Stretch stretch) {
      stretch = stretch.bytes > 0 ? stretch : Stretch{placeholder_.get(), 0, gpu::buffer_alignment};
      return VkDescriptorBufferInfo{allocation_of(stretch).buffer,
                                    static_cast<VkDeviceSize>(stretch.offset),
                                    static_cast<VkDeviceSize>(stretch.bytes)};
    });
    pipelines_.record(next_command(), launch, buffers);
    ++launches_;
    groups_ += launch.groups[0] * launch.groups[1] * launch.groups[2];
  }

  void finish() override {
    check(health_, "working");
    if (!std::exchange(is_recording_, false)) {
      return;
    }
    add_barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    health_ = submit_and_wait();
    check(health_, "working");
    vk_.vkResetFences(context_.device, 1, &fence_);
    vk_.vkResetCommandPool(context_.device, pool_, 0);
    pipelines_.reset();
    launches_ = 0;
    groups_ = 0;
    ring_.clear();
    context_.check_validation();
  }

 private:
  using Kinds = std::array<VkMemoryPropertyFlags, 3>;  // the best first

  Kinds own_kinds() const {
    return maps_ ? Kinds{local | mappable | cached, local | mappable, mappable}
                 : Kinds{local, local, 0};
  }

  uint32_t find_type(uint32_t allowed, const Kinds& kinds) const {
    const VkPhysicalDeviceMemoryProperties memory = context_.heaps().memory;
    for (const VkMemoryPropertyFlags kind : kinds) {
      for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
        if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & kind) == kind) {
          return type;
        }
      }
    }
    fail("the GPU has no memory for buffers");
  }

  std::unique_ptr<Allocation> allocate_as(int64_t bytes, const Kinds& kinds, bool is_mapped) {
    VkDevice device = context_.device;
    auto own = std::make_unique<Allocation>();
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = static_cast<VkDeviceSize>(bytes),
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vk_.vkCreateBuffer(device, &info, nullptr, &own->buffer), "making a buffer");
    own->cleanup.add(
        [=, this, buffer = own->buffer] { vk_.vkDestroyBuffer(device, buffer, nullptr); });
    VkMemoryRequirements needs{};
    vk_.vkGetBufferMemoryRequirements(device, own->buffer, &needs);
    const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                       find_type(needs.memoryTypeBits, kinds)};
    VkDeviceMemory memory{};
    check(vk_.vkAllocateMemory(device, &request, nullptr, &memory), "allocating");
    allocated_ += bytes;
    own->cleanup.add([=, this] { free(memory, bytes); });
    check(vk_.vkBindBufferMemory(device, own->buffer, memory, 0), "allocating");
    if (is_mapped) {
      check(vk_.vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0,
                            reinterpret_cast<void**>(&own->mapped)),
            "mapping memory");
    }
    return own;
  }

  // A failure stays in `health_` for the next command.
  void free(VkDeviceMemory memory, int64_t bytes) {
    try {
      finish();
    } catch (const Error&) {
      is_recording_ = false;
    }
    vk_.vkFreeMemory(context_.device, memory, nullptr);
    allocated_ -= bytes;
  }

  Stretch stage(int64_t bytes) {
    const int64_t offset = ring_.take(bytes, *this, [this](int64_t capacity) {
      staging_.reset();
      staging_ = allocate_as(capacity, {mappable | cached, mappable, mappable}, true);
    });
    return {staging_.get(), offset, bytes};
  }

  void create_commands() {
    VkDevice device = context_.device;
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, context_.queue_family};
    check(vk_.vkCreateCommandPool(device, &pool, nullptr, &pool_), "starting");
    cleanup_.add([this, device] { vk_.vkDestroyCommandPool(device, pool_, nullptr); });
    const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               nullptr, pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vk_.vkAllocateCommandBuffers(device, &commands, &commands_), "starting");
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    check(vk_.vkCreateFence(device, &fence, nullptr, &fence_), "starting");
    cleanup_.add([this, device] { vk_.vkDestroyFence(device, fence_, nullptr); });
  }

  // It will wait for all earlier ones.
  VkCommandBuffer next_command() {
    check(health_, "working");
    if (!is_recording_) {
      const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                           VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
      check(vk_.vkBeginCommandBuffer(commands_, &begin), "recording");
      is_recording_ = true;
    }
    add_barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                    VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    return commands_;
  }

  void add_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) const {
    const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                  VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                  accesses};
    vk_.vkCmdPipelineBarrier(commands_,
                             VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                             stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  }

  VkResult submit_and_wait() const {
    const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                  .commandBufferCount = 1,
                                  .pCommandBuffers = &commands_};
    VkResult result = vk_.vkEndCommandBuffer(commands_);
    if (result == VK_SUCCESS) {
      result = vk_.vkQueueSubmit(context_.queue, 1, &submission, fence_);
    }
    const uint64_t limit = is_software_ ? UINT64_MAX : patience.count();
    return result == VK_SUCCESS ? vk_.vkWaitForFences(context_.device, 1, &fence_, VK_TRUE, limit)
                                : result;
  }

  Context context_;
  const Functions& vk_;
  Pipelines pipelines_;
  bool is_software_;
  bool is_integrated_;
  bool maps_;
  VkCommandPool pool_{};
  VkCommandBuffer commands_{};
  VkFence fence_{};
  VkResult health_ = VK_SUCCESS;
  bool is_recording_ = false;
  uint32_t launches_ = 0;
  int64_t groups_ = 0;
  gpu::StagingRing ring_;
  std::atomic<int64_t> allocated_ = 0;
  Cleanup cleanup_;
  std::unique_ptr<gpu::Memory> placeholder_;  // for the buffers that a launch leaves out
  std::unique_ptr<Allocation> staging_;
};

}  // namespace

std::unique_ptr<gpu::Device> open_device(const DeviceChoice& choice) {
  return std::make_unique<VulkanDevice>(choice);
}

}  // namespace burro::vulkan
