#include "backends/vulkan/pipelines.hpp"

#include <array>

#include "backends/vulkan/shaders.hpp"

namespace burro::vulkan {

Pipelines::Pipelines(Context& context) : context_(context) {
  const Functions& vk = context.vk;
  VkDevice device = context.device;
  std::array<VkDescriptorSetLayoutBinding, gpu::most_buffers> bindings{};
  for (uint32_t slot = 0; slot < bindings.size(); ++slot) {
    bindings[slot] = {slot, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            nullptr, 0, gpu::most_buffers, bindings.data()};
  check(vk.vkCreateDescriptorSetLayout(device, &set, nullptr, &set_layout_), "starting");
  cleanup_.add([&, device] { vk.vkDestroyDescriptorSetLayout(device, set_layout_, nullptr); });

  const VkPushConstantRange parameters{VK_SHADER_STAGE_COMPUTE_BIT, 0, gpu::most_parameter_bytes};
  const VkPipelineLayoutCreateInfo layout{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_, 1, &parameters};
  check(vk.vkCreatePipelineLayout(device, &layout, nullptr, &layout_), "starting");
  cleanup_.add([&, device] { vk.vkDestroyPipelineLayout(device, layout_, nullptr); });

  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  most_launches * gpu::most_buffers};
  const VkDescriptorPoolCreateInfo pool{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, most_launches, 1, &size};
  check(vk.vkCreateDescriptorPool(device, &pool, nullptr, &pool_), "starting");
  cleanup_.add([&, device] { vk.vkDestroyDescriptorPool(device, pool_, nullptr); });
}

void Pipelines::record(VkCommandBuffer commands, const gpu::Launch& launch,
                       std::span<const VkDescriptorBufferInfo, gpu::most_buffers> buffers) {
  const Functions& vk = context_.vk;
  const VkDescriptorSetAllocateInfo request{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                            pool_, 1, &set_layout_};
  VkDescriptorSet set{};
  check(vk.vkAllocateDescriptorSets(context_.device, &request, &set), "binding buffers");
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = gpu::most_buffers,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = buffers.data()};
  vk.vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                       pipeline_for(launch.kernel, launch.variant));
  vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 0,
                             nullptr);
  vk.vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, launch.parameters.size(),
                        launch.parameters.data());
  vk.vkCmdDispatch(commands, launch.groups[0], launch.groups[1], launch.groups[2]);
}

void Pipelines::reset() {
  context_.vk.vkResetDescriptorPool(context_.device, pool_, 0);
}

VkPipeline Pipelines::pipeline_for(gpu::Kernel kernel, uint32_t variant) {
  if (const auto known = pipelines_.find({kernel, variant}); known != pipelines_.end()) {
    return known->second;
  }
  const Functions& vk = context_.vk;
  VkDevice device = context_.device;
  const std::span<const uint32_t> code = shader_of(kernel);
  const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size_bytes(), code.data()};
  VkShaderModule shader{};
  check(vk.vkCreateShaderModule(device, &source, nullptr, &shader), "reading a kernel");
  const VkSpecializationMapEntry entry{0, 0, sizeof variant};
  const VkSpecializationInfo constants{1, &entry, sizeof variant, &variant};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                VK_SHADER_STAGE_COMPUTE_BIT, shader, "main", &constants},
      .layout = layout_};
  VkPipeline pipeline{};
  const VkResult result = vk.vkCreateComputePipelines(device, {}, 1, &info, nullptr, &pipeline);
  vk.vkDestroyShaderModule(device, shader, nullptr);
  check(result, "compiling a kernel");
  cleanup_.add([&vk, device, pipeline] { vk.vkDestroyPipeline(device, pipeline, nullptr); });
  return pipelines_[{kernel, variant}] = pipeline;
}

}  // namespace burro::vulkan
