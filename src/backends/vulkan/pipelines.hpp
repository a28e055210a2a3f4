#pragma once

#include <map>
#include <span>
#include <utility>

#include "backends/vulkan/context.hpp"

namespace burro::vulkan {

// The kernels, each compiled for a variant when it is first used, and the sets that bind buffers.
class Pipelines {
 public:
  static constexpr uint32_t most_launches = 128;

  explicit Pipelines(Context& context);

  // Up to most_launches times between two resets.
  void record(VkCommandBuffer commands, const gpu::Launch& launch,
              std::span<const VkDescriptorBufferInfo, gpu::most_buffers> buffers);

  // Once all that was recorded has run.
  void reset();

 private:
  VkPipeline pipeline_for(gpu::Kernel kernel, uint32_t variant);

  Context& context_;
  VkDescriptorSetLayout set_layout_{};
  VkPipelineLayout layout_{};
  VkDescriptorPool pool_{};
  std::map<std::pair<gpu::Kernel, uint32_t>, VkPipeline> pipelines_;
  Cleanup cleanup_;
};

}  // namespace burro::vulkan
