#pragma once

#include <vulkan/vulkan.h>

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/gpu/device.hpp"
#include "backends/vulkan/device_choice.hpp"
#include "platform/shared_library.hpp"

namespace burro::vulkan {

// The loader exports all of Vulkan 1.1.
struct Functions {
  SharedLibrary library{"the Vulkan loader", {"libvulkan.so.1", "libvulkan.1.dylib"}};

  BURRO_IMPORT(vkAllocateCommandBuffers);
  BURRO_IMPORT(vkAllocateDescriptorSets);
  BURRO_IMPORT(vkAllocateMemory);
  BURRO_IMPORT(vkBeginCommandBuffer);
  BURRO_IMPORT(vkBindBufferMemory);
  BURRO_IMPORT(vkCmdBindDescriptorSets);
  BURRO_IMPORT(vkCmdBindPipeline);
  BURRO_IMPORT(vkCmdCopyBuffer);
  BURRO_IMPORT(vkCmdDispatch);
  BURRO_IMPORT(vkCmdPipelineBarrier);
  BURRO_IMPORT(vkCmdPushConstants);
  BURRO_IMPORT(vkCreateBuffer);
  BURRO_IMPORT(vkCreateCommandPool);
  BURRO_IMPORT(vkCreateComputePipelines);
  BURRO_IMPORT(vkCreateDescriptorPool);
  BURRO_IMPORT(vkCreateDescriptorSetLayout);
  BURRO_IMPORT(vkCreateDevice);
  BURRO_IMPORT(vkCreateFence);
  BURRO_IMPORT(vkCreateInstance);
  BURRO_IMPORT(vkCreatePipelineLayout);
  BURRO_IMPORT(vkCreateShaderModule);
  BURRO_IMPORT(vkDestroyBuffer);
  BURRO_IMPORT(vkDestroyCommandPool);
  BURRO_IMPORT(vkDestroyDescriptorPool);
  BURRO_IMPORT(vkDestroyDescriptorSetLayout);
  BURRO_IMPORT(vkDestroyDevice);
  BURRO_IMPORT(vkDestroyFence);
  BURRO_IMPORT(vkDestroyInstance);
  BURRO_IMPORT(vkDestroyPipeline);
  BURRO_IMPORT(vkDestroyPipelineLayout);
  BURRO_IMPORT(vkDestroyShaderModule);
  BURRO_IMPORT(vkEndCommandBuffer);
  BURRO_IMPORT(vkEnumerateDeviceExtensionProperties);
  BURRO_IMPORT(vkEnumerateInstanceExtensionProperties);
  BURRO_IMPORT(vkEnumeratePhysicalDevices);
  BURRO_IMPORT(vkFreeMemory);
  BURRO_IMPORT(vkGetBufferMemoryRequirements);
  BURRO_IMPORT(vkGetDeviceQueue);
  BURRO_IMPORT(vkGetInstanceProcAddr);
  BURRO_IMPORT(vkGetPhysicalDeviceMemoryProperties2);
  BURRO_IMPORT(vkGetPhysicalDeviceProperties);
  BURRO_IMPORT(vkGetPhysicalDeviceQueueFamilyProperties);
  BURRO_IMPORT(vkMapMemory);
  BURRO_IMPORT(vkQueueSubmit);
  BURRO_IMPORT(vkResetCommandPool);
  BURRO_IMPORT(vkResetDescriptorPool);
  BURRO_IMPORT(vkResetFences);
  BURRO_IMPORT(vkUpdateDescriptorSets);
  BURRO_IMPORT(vkWaitForFences);
};

// Throws OutOfDeviceMemory or another Error unless it is success. `doing` is "allocating memory".
void check(VkResult result, const char* doing);

// Calls functions at the end of its life, the latest first.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup();

  void add(std::function<void()> action) { actions_.push_back(std::move(action)); }

 private:
  std::vector<std::function<void()>> actions_;
};

// One chosen device with one queue.
class Context {
 public:
  explicit Context(const DeviceChoice& choice);

  struct Heaps {
    VkPhysicalDeviceMemoryProperties memory;
    std::optional<VkPhysicalDeviceMemoryBudgetPropertiesEXT> budget;
  };
  Heaps heaps() const;

  // Fails if the validation layer has complained.
  void check_validation();

  Functions vk;
  VkPhysicalDeviceProperties properties{};
  VkDevice device = nullptr;
  VkQueue queue = nullptr;
  uint32_t queue_family = 0;

 private:
  void create_instance(bool validates);
  void listen_to_validation();
  void choose_device(const DeviceChoice& choice);
  std::optional<uint32_t> find_compute_family(VkPhysicalDevice candidate) const;
  void create_device();

  VkInstance instance_ = nullptr;
  VkPhysicalDevice physical_ = nullptr;
  bool has_budget_ = false;
  std::mutex complaint_mutex_;
  std::string complaint_;
  Cleanup cleanup_;
};

}  // namespace burro::vulkan
