#include "backends/vulkan/context.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace burro::vulkan {
namespace {

constexpr const char* portability_subset = "VK_KHR_portability_subset";

// The better come first.
constexpr std::array device_types{VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                  VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                                  VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,
                                  VK_PHYSICAL_DEVICE_TYPE_OTHER, VK_PHYSICAL_DEVICE_TYPE_CPU};

template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

bool is_among(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
  return std::ranges::any_of(
      extensions, [&](const auto& extension) { return name == extension.extensionName; });
}

bool can_run_the_kernels(const VkPhysicalDeviceProperties& properties) {
  const VkPhysicalDeviceLimits& limits = properties.limits;
  return properties.apiVersion >= VK_API_VERSION_1_1 &&
         limits.maxComputeWorkGroupInvocations >= gpu::group_threads &&
         limits.maxComputeWorkGroupSize[0] >= gpu::group_threads &&
         limits.maxPerStageDescriptorStorageBuffers >= gpu::most_buffers;
}

}  // namespace

void check(VkResult result, const char* doing) {
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_TOO_MANY_OBJECTS) {
    throw gpu::OutOfDeviceMemory(fmt::format("the GPU ran out of memory while {}", doing));
  }
  if (result == VK_ERROR_DEVICE_LOST || result == VK_TIMEOUT) {
    fail("the GPU was lost while {}; start burro again", doing);
  }
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
    fail("no Vulkan driver is installed");
  }
  if (result != VK_SUCCESS) {
    fail("Vulkan gave error {} while {}", static_cast<int>(result), doing);
  }
}

Cleanup::~Cleanup() {
  std::for_each(actions_.rbegin(), actions_.rend(), [](const auto& action) { action(); });
}

Context::Context(const DeviceChoice& choice) {
  create_instance(choice.validates);
  if (choice.validates) {
    listen_to_validation();
  }
  choose_device(choice);
  create_device();
}

Context::Heaps Context::heaps() const {
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                        has_budget_ ? &budget : nullptr};
  vk.vkGetPhysicalDeviceMemoryProperties2(physical_, &all);
  return {all.memoryProperties, has_budget_ ? std::optional(budget) : std::nullopt};
}

void Context::check_validation() {
  const std::lock_guard lock(complaint_mutex_);
  if (!complaint_.empty()) {
    fail("{}", std::exchange(complaint_, {}));
  }
}

// MoltenVK is listed only for a program that says it keeps to the portability subset.
void Context::create_instance(bool validates) {
  const bool lists_portable =
      is_among(enumerate<VkExtensionProperties>(vk.vkEnumerateInstanceExtensionProperties, nullptr),
               VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  std::vector<const char*> extensions;
  extensions.insert(extensions.end(), lists_portable,
                    VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
  extensions.insert(extensions.end(), validates, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  const char* layer = "VK_LAYER_KHRONOS_validation";
  const auto hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                         &hazards};
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "burro",
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pNext = validates ? &features : nullptr,
      .flags = lists_portable ? VkFlags{VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR} : 0,
      .pApplicationInfo = &application,
      .enabledLayerCount = validates,
      .ppEnabledLayerNames = &layer,
      .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  check(vk.vkCreateInstance(&info, nullptr, &instance_), "starting");
  cleanup_.add([this] { vk.vkDestroyInstance(instance_, nullptr); });
}

void Context::listen_to_validation() {
  const auto note = [](VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                       const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
    auto& context = *static_cast<Context*>(self);
    const std::lock_guard lock(context.complaint_mutex_);
    context.complaint_ = context.complaint_.empty() ? data->pMessage : context.complaint_;
    return VkBool32{VK_FALSE};
  };
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = note,
      .pUserData = this};
  const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      vk.vkGetInstanceProcAddr(instance_, "vkCreateDebugUtilsMessengerEXT"));
  const auto destroy = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
      vk.vkGetInstanceProcAddr(instance_, "vkDestroyDebugUtilsMessengerEXT"));
  VkDebugUtilsMessengerEXT messenger{};
  check(create(instance_, &info, nullptr, &messenger), "starting to validate");
  cleanup_.add([this, destroy, messenger] { destroy(instance_, messenger, nullptr); });
}

void Context::choose_device(const DeviceChoice& choice) {
  const auto candidates = enumerate<VkPhysicalDevice>(vk.vkEnumeratePhysicalDevices, instance_);
  int found = 0;
  for (const VkPhysicalDeviceType type : device_types) {
    for (VkPhysicalDevice candidate : candidates) {
      vk.vkGetPhysicalDeviceProperties(candidate, &properties);
      const std::optional<uint32_t> family = find_compute_family(candidate);
      const bool is_allowed = type != VK_PHYSICAL_DEVICE_TYPE_CPU || choice.allows_software;
      if (properties.deviceType == type && is_allowed && family &&
          can_run_the_kernels(properties) && found++ == choice.index) {
        physical_ = candidate;
        queue_family = *family;
        return;
      }
    }
  }
  fail("Vulkan has {} suitable {}s, and so no number {}", found,
       choice.allows_software ? "device" : "GPU", choice.index);
}

std::optional<uint32_t> Context::find_compute_family(VkPhysicalDevice candidate) const {
  const auto families =
      enumerate<VkQueueFamilyProperties>(vk.vkGetPhysicalDeviceQueueFamilyProperties, candidate);
  for (uint32_t family = 0; family < families.size(); ++family) {
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) {
      return family;
    }
  }
  return std::nullopt;
}

void Context::create_device() {
  const auto offered =
      enumerate<VkExtensionProperties>(vk.vkEnumerateDeviceExtensionProperties, physical_, nullptr);
  std::vector<const char*> extensions{VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, portability_subset};
  std::erase_if(extensions, [&](const char* name) { return !is_among(offered, name); });
  has_budget_ = is_among(offered, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = queue_family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(vk.vkCreateDevice(physical_, &info, nullptr, &device), "opening the device");
  cleanup_.add([this] { vk.vkDestroyDevice(device, nullptr); });
  vk.vkGetDeviceQueue(device, queue_family, 0, &queue);
}

}  // namespace burro::vulkan
