// Compiles only if the declarations for drawing agree with vulkan_core.h.
#include <vulkan/vulkan_core.h>

#include "native/driver/vulkan_pipeline_abi.h"
#include "same_abi.h"

namespace gpu_doctor::vulkan {

GPU_DOCTOR_VULKAN_MEMORY_FUNCTIONS(SAME_PROTOTYPE)
GPU_DOCTOR_VULKAN_PIPELINE_FUNCTIONS(SAME_PROTOTYPE)
SAME_VALUE(kDeviceLocal, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
SAME_VALUE(kHostVisible, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
SAME_VALUE(kHostCoherent, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
SAME_VALUE(kOpaqueDescriptor, VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT);
SAME_VALUE(kBufferTransferDestination, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
SAME_VALUE(kImage2D, VK_IMAGE_TYPE_2D);
SAME_VALUE(kView2D, VK_IMAGE_VIEW_TYPE_2D);
SAME_VALUE(kRgba32Unsigned, VK_FORMAT_R32G32B32A32_UINT);
SAME_VALUE(kImageColorAttachment, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
SAME_VALUE(kImageTransferSource, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
SAME_VALUE(kColorAspect, VK_IMAGE_ASPECT_COLOR_BIT);
SAME_VALUE(kLayoutColorAttachment, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
SAME_VALUE(kLayoutTransferSource, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
SAME_VALUE(kStageColorOutput, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT);
SAME_VALUE(kStageTransfer, VK_PIPELINE_STAGE_TRANSFER_BIT);
SAME_VALUE(kStageEnd, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
SAME_VALUE(kStageHost, VK_PIPELINE_STAGE_HOST_BIT);
SAME_VALUE(kAccessColorWrite, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT);
SAME_VALUE(kAccessTransferRead, VK_ACCESS_TRANSFER_READ_BIT);
SAME_VALUE(kAccessTransferWrite, VK_ACCESS_TRANSFER_WRITE_BIT);
SAME_VALUE(kAccessHostRead, VK_ACCESS_HOST_READ_BIT);
SAME_VALUE(kExternalFamily, VK_QUEUE_FAMILY_EXTERNAL);
SAME_FIELD(Offset2D, y, VkOffset2D, y);
SAME_FIELD(Offset3D, z, VkOffset3D, z);
SAME_FIELD(Extent2D, width, VkExtent2D, width);
SAME_FIELD(Extent2D, height, VkExtent2D, height);
SAME_FIELD(Extent3D, width, VkExtent3D, width);
SAME_FIELD(Extent3D, height, VkExtent3D, height);
SAME_FIELD(Extent3D, depth, VkExtent3D, depth);
SAME_FIELD(Rect2D, extent, VkRect2D, extent);
SAME_FIELD(Viewport, width, VkViewport, width);
SAME_FIELD(Viewport, height, VkViewport, height);
SAME_FIELD(Viewport, max_depth, VkViewport, maxDepth);
SAME_FIELD(MemoryType, property_flags, VkMemoryType, propertyFlags);
SAME_FIELD(MemoryType, heap_index, VkMemoryType, heapIndex);
SAME_FIELD(MemoryHeap, size, VkMemoryHeap, size);
SAME_FIELD(MemoryHeap, flags, VkMemoryHeap, flags);
SAME_FIELD(PhysicalDeviceMemoryProperties, memory_type_count, VkPhysicalDeviceMemoryProperties,
           memoryTypeCount);
SAME_FIELD(PhysicalDeviceMemoryProperties, memory_types, VkPhysicalDeviceMemoryProperties, memoryTypes);
SAME_FIELD(PhysicalDeviceMemoryProperties, memory_heaps, VkPhysicalDeviceMemoryProperties, memoryHeaps);
SAME_FIELD(MemoryRequirements, size, VkMemoryRequirements, size);
SAME_FIELD(MemoryRequirements, memory_type_bits, VkMemoryRequirements, memoryTypeBits);
SAME_VALUE(MemoryRequirements2{}.type, VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2);
SAME_FIELD(MemoryRequirements2, memory_requirements, VkMemoryRequirements2, memoryRequirements);
SAME_VALUE(MemoryDedicatedRequirements{}.type, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS);
SAME_FIELD(MemoryDedicatedRequirements, requires_dedicated_allocation, VkMemoryDedicatedRequirements,
           requiresDedicatedAllocation);
SAME_VALUE(BufferMemoryRequirementsInfo2{}.type, VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2);
SAME_FIELD(BufferMemoryRequirementsInfo2, buffer, VkBufferMemoryRequirementsInfo2, buffer);
SAME_VALUE(MemoryAllocateInfo{}.type, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
SAME_FIELD(MemoryAllocateInfo, allocation_size, VkMemoryAllocateInfo, allocationSize);
SAME_FIELD(MemoryAllocateInfo, memory_type_index, VkMemoryAllocateInfo, memoryTypeIndex);
SAME_VALUE(MemoryDedicatedAllocateInfo{}.type, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
SAME_FIELD(MemoryDedicatedAllocateInfo, image, VkMemoryDedicatedAllocateInfo, image);
SAME_FIELD(MemoryDedicatedAllocateInfo, buffer, VkMemoryDedicatedAllocateInfo, buffer);
SAME_VALUE(ExportMemoryAllocateInfo{}.type, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
SAME_FIELD(ExportMemoryAllocateInfo, handle_types, VkExportMemoryAllocateInfo, handleTypes);
SAME_VALUE(MemoryGetFdInfoKHR{}.type, VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR);
SAME_FIELD(MemoryGetFdInfoKHR, memory, VkMemoryGetFdInfoKHR, memory);
SAME_FIELD(MemoryGetFdInfoKHR, handle_type, VkMemoryGetFdInfoKHR, handleType);
SAME_VALUE(ExternalMemoryBufferCreateInfo{}.type, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
SAME_FIELD(ExternalMemoryBufferCreateInfo, handle_types, VkExternalMemoryBufferCreateInfo, handleTypes);
SAME_VALUE(BufferCreateInfo{}.type, VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
SAME_FIELD(BufferCreateInfo, size, VkBufferCreateInfo, size);
SAME_FIELD(BufferCreateInfo, usage, VkBufferCreateInfo, usage);
SAME_FIELD(BufferCreateInfo, queue_family_indices, VkBufferCreateInfo, pQueueFamilyIndices);
SAME_VALUE(ImageCreateInfo{}.type, VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
SAME_FIELD(ImageCreateInfo, image_type, VkImageCreateInfo, imageType);
SAME_FIELD(ImageCreateInfo, format, VkImageCreateInfo, format);
SAME_FIELD(ImageCreateInfo, extent, VkImageCreateInfo, extent);
SAME_FIELD(ImageCreateInfo, mip_levels, VkImageCreateInfo, mipLevels);
SAME_FIELD(ImageCreateInfo, array_layers, VkImageCreateInfo, arrayLayers);
SAME_FIELD(ImageCreateInfo, samples, VkImageCreateInfo, samples);
SAME_FIELD(ImageCreateInfo, usage, VkImageCreateInfo, usage);
SAME_FIELD(ImageCreateInfo, initial_layout, VkImageCreateInfo, initialLayout);
SAME_FIELD(ComponentMapping, a, VkComponentMapping, a);
SAME_FIELD(ImageSubresourceRange, layer_count, VkImageSubresourceRange, layerCount);
SAME_FIELD(ImageSubresourceLayers, layer_count, VkImageSubresourceLayers, layerCount);
SAME_VALUE(ImageViewCreateInfo{}.type, VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
SAME_FIELD(ImageViewCreateInfo, image, VkImageViewCreateInfo, image);
SAME_FIELD(ImageViewCreateInfo, view_type, VkImageViewCreateInfo, viewType);
SAME_FIELD(ImageViewCreateInfo, format, VkImageViewCreateInfo, format);
SAME_FIELD(ImageViewCreateInfo, subresource_range, VkImageViewCreateInfo, subresourceRange);
SAME_VALUE(CommandPoolCreateInfo{}.type, VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
SAME_FIELD(CommandPoolCreateInfo, queue_family_index, VkCommandPoolCreateInfo, queueFamilyIndex);
SAME_VALUE(CommandBufferAllocateInfo{}.type, VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
SAME_FIELD(CommandBufferAllocateInfo, command_pool, VkCommandBufferAllocateInfo, commandPool);
SAME_FIELD(CommandBufferAllocateInfo, command_buffer_count, VkCommandBufferAllocateInfo, commandBufferCount);
SAME_VALUE(CommandBufferBeginInfo{}.type, VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
SAME_FIELD(CommandBufferBeginInfo, inheritance_info, VkCommandBufferBeginInfo, pInheritanceInfo);
SAME_FIELD(BufferImageCopy, image_subresource, VkBufferImageCopy, imageSubresource);
SAME_FIELD(BufferImageCopy, image_extent, VkBufferImageCopy, imageExtent);
SAME_VALUE(BufferMemoryBarrier{}.type, VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER);
SAME_FIELD(BufferMemoryBarrier, src_access_mask, VkBufferMemoryBarrier, srcAccessMask);
SAME_FIELD(BufferMemoryBarrier, dst_access_mask, VkBufferMemoryBarrier, dstAccessMask);
SAME_FIELD(BufferMemoryBarrier, src_queue_family_index, VkBufferMemoryBarrier, srcQueueFamilyIndex);
SAME_FIELD(BufferMemoryBarrier, dst_queue_family_index, VkBufferMemoryBarrier, dstQueueFamilyIndex);
SAME_FIELD(BufferMemoryBarrier, buffer, VkBufferMemoryBarrier, buffer);
SAME_FIELD(BufferMemoryBarrier, size, VkBufferMemoryBarrier, size);
SAME_VALUE(SubmitInfo{}.type, VK_STRUCTURE_TYPE_SUBMIT_INFO);
SAME_FIELD(SubmitInfo, command_buffer_count, VkSubmitInfo, commandBufferCount);
SAME_FIELD(SubmitInfo, command_buffers, VkSubmitInfo, pCommandBuffers);
SAME_FIELD(SubmitInfo, signal_semaphores, VkSubmitInfo, pSignalSemaphores);
SAME_VALUE(kLoadClear, VK_ATTACHMENT_LOAD_OP_CLEAR);
SAME_VALUE(kOutsidePass, VK_SUBPASS_EXTERNAL);
SAME_VALUE(kVertexShader, VK_SHADER_STAGE_VERTEX_BIT);
SAME_VALUE(kFragmentShader, VK_SHADER_STAGE_FRAGMENT_BIT);
SAME_VALUE(kTriangleList, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
SAME_VALUE(kInlineCommands, VK_SUBPASS_CONTENTS_INLINE);
SAME_VALUE(kBindGraphics, VK_PIPELINE_BIND_POINT_GRAPHICS);
SAME_FIELD(AttachmentDescription, format, VkAttachmentDescription, format);
SAME_FIELD(AttachmentDescription, samples, VkAttachmentDescription, samples);
SAME_FIELD(AttachmentDescription, load_op, VkAttachmentDescription, loadOp);
SAME_FIELD(AttachmentDescription, final_layout, VkAttachmentDescription, finalLayout);
SAME_FIELD(AttachmentReference, layout, VkAttachmentReference, layout);
SAME_FIELD(SubpassDescription, color_attachment_count, VkSubpassDescription, colorAttachmentCount);
SAME_FIELD(SubpassDescription, color_attachments, VkSubpassDescription, pColorAttachments);
SAME_FIELD(SubpassDescription, preserve_attachments, VkSubpassDescription, pPreserveAttachments);
SAME_FIELD(SubpassDependency, dst_subpass, VkSubpassDependency, dstSubpass);
SAME_FIELD(SubpassDependency, src_stage_mask, VkSubpassDependency, srcStageMask);
SAME_FIELD(SubpassDependency, dst_stage_mask, VkSubpassDependency, dstStageMask);
SAME_FIELD(SubpassDependency, src_access_mask, VkSubpassDependency, srcAccessMask);
SAME_FIELD(SubpassDependency, dst_access_mask, VkSubpassDependency, dstAccessMask);
SAME_FIELD(SubpassDependency, dependency_flags, VkSubpassDependency, dependencyFlags);
SAME_VALUE(RenderPassCreateInfo{}.type, VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO);
SAME_FIELD(RenderPassCreateInfo, attachment_count, VkRenderPassCreateInfo, attachmentCount);
SAME_FIELD(RenderPassCreateInfo, attachments, VkRenderPassCreateInfo, pAttachments);
SAME_FIELD(RenderPassCreateInfo, subpass_count, VkRenderPassCreateInfo, subpassCount);
SAME_FIELD(RenderPassCreateInfo, subpasses, VkRenderPassCreateInfo, pSubpasses);
SAME_FIELD(RenderPassCreateInfo, dependency_count, VkRenderPassCreateInfo, dependencyCount);
SAME_FIELD(RenderPassCreateInfo, dependencies, VkRenderPassCreateInfo, pDependencies);
SAME_VALUE(FramebufferCreateInfo{}.type, VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO);
SAME_FIELD(FramebufferCreateInfo, render_pass, VkFramebufferCreateInfo, renderPass);
SAME_FIELD(FramebufferCreateInfo, attachment_count, VkFramebufferCreateInfo, attachmentCount);
SAME_FIELD(FramebufferCreateInfo, attachments, VkFramebufferCreateInfo, pAttachments);
SAME_FIELD(FramebufferCreateInfo, width, VkFramebufferCreateInfo, width);
SAME_FIELD(FramebufferCreateInfo, height, VkFramebufferCreateInfo, height);
SAME_FIELD(FramebufferCreateInfo, layers, VkFramebufferCreateInfo, layers);
SAME_VALUE(RenderPassBeginInfo{}.type, VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO);
SAME_FIELD(RenderPassBeginInfo, render_pass, VkRenderPassBeginInfo, renderPass);
SAME_FIELD(RenderPassBeginInfo, framebuffer, VkRenderPassBeginInfo, framebuffer);
SAME_FIELD(RenderPassBeginInfo, render_area, VkRenderPassBeginInfo, renderArea);
SAME_FIELD(RenderPassBeginInfo, clear_value_count, VkRenderPassBeginInfo, clearValueCount);
SAME_FIELD(RenderPassBeginInfo, clear_values, VkRenderPassBeginInfo, pClearValues);
SAME_FIELD(PushConstantRange, size, VkPushConstantRange, size);
SAME_VALUE(PipelineLayoutCreateInfo{}.type, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
SAME_FIELD(PipelineLayoutCreateInfo, push_constant_range_count, VkPipelineLayoutCreateInfo,
           pushConstantRangeCount);
SAME_FIELD(PipelineLayoutCreateInfo, push_constant_ranges, VkPipelineLayoutCreateInfo, pPushConstantRanges);
SAME_VALUE(ShaderModuleCreateInfo{}.type, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
SAME_FIELD(ShaderModuleCreateInfo, code_size, VkShaderModuleCreateInfo, codeSize);
SAME_FIELD(ShaderModuleCreateInfo, code, VkShaderModuleCreateInfo, pCode);
SAME_VALUE(PipelineShaderStageCreateInfo{}.type, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
SAME_FIELD(PipelineShaderStageCreateInfo, stage, VkPipelineShaderStageCreateInfo, stage);
SAME_FIELD(PipelineShaderStageCreateInfo, module, VkPipelineShaderStageCreateInfo, module);
SAME_FIELD(PipelineShaderStageCreateInfo, name, VkPipelineShaderStageCreateInfo, pName);
SAME_FIELD(PipelineShaderStageCreateInfo, specialization_info, VkPipelineShaderStageCreateInfo,
           pSpecializationInfo);
SAME_VALUE(PipelineVertexInputStateCreateInfo{}.type,
           VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
SAME_FIELD(PipelineVertexInputStateCreateInfo, vertex_attribute_descriptions,
           VkPipelineVertexInputStateCreateInfo, pVertexAttributeDescriptions);
SAME_VALUE(PipelineInputAssemblyStateCreateInfo{}.type,
           VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO);
SAME_FIELD(PipelineInputAssemblyStateCreateInfo, topology, VkPipelineInputAssemblyStateCreateInfo, topology);
SAME_FIELD(PipelineInputAssemblyStateCreateInfo, primitive_restart_enable,
           VkPipelineInputAssemblyStateCreateInfo, primitiveRestartEnable);
SAME_VALUE(PipelineViewportStateCreateInfo{}.type, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO);
SAME_FIELD(PipelineViewportStateCreateInfo, viewport_count, VkPipelineViewportStateCreateInfo, viewportCount);
SAME_FIELD(PipelineViewportStateCreateInfo, viewports, VkPipelineViewportStateCreateInfo, pViewports);
SAME_FIELD(PipelineViewportStateCreateInfo, scissor_count, VkPipelineViewportStateCreateInfo, scissorCount);
SAME_FIELD(PipelineViewportStateCreateInfo, scissors, VkPipelineViewportStateCreateInfo, pScissors);
SAME_VALUE(PipelineRasterizationStateCreateInfo{}.type,
           VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO);
SAME_FIELD(PipelineRasterizationStateCreateInfo, line_width, VkPipelineRasterizationStateCreateInfo,
           lineWidth);
SAME_VALUE(PipelineMultisampleStateCreateInfo{}.type,
           VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO);
SAME_FIELD(PipelineMultisampleStateCreateInfo, rasterization_samples, VkPipelineMultisampleStateCreateInfo,
           rasterizationSamples);
SAME_FIELD(PipelineMultisampleStateCreateInfo, alpha_to_one_enable, VkPipelineMultisampleStateCreateInfo,
           alphaToOneEnable);
SAME_FIELD(PipelineColorBlendAttachmentState, color_write_mask, VkPipelineColorBlendAttachmentState,
           colorWriteMask);
SAME_VALUE(PipelineColorBlendStateCreateInfo{}.type,
           VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO);
SAME_FIELD(PipelineColorBlendStateCreateInfo, attachment_count, VkPipelineColorBlendStateCreateInfo,
           attachmentCount);
SAME_FIELD(PipelineColorBlendStateCreateInfo, attachments, VkPipelineColorBlendStateCreateInfo, pAttachments);
SAME_FIELD(PipelineColorBlendStateCreateInfo, blend_constants, VkPipelineColorBlendStateCreateInfo,
           blendConstants);
SAME_VALUE(GraphicsPipelineCreateInfo{}.type, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO);
SAME_FIELD(GraphicsPipelineCreateInfo, stage_count, VkGraphicsPipelineCreateInfo, stageCount);
SAME_FIELD(GraphicsPipelineCreateInfo, stages, VkGraphicsPipelineCreateInfo, pStages);
SAME_FIELD(GraphicsPipelineCreateInfo, vertex_input_state, VkGraphicsPipelineCreateInfo, pVertexInputState);
SAME_FIELD(GraphicsPipelineCreateInfo, input_assembly_state, VkGraphicsPipelineCreateInfo,
           pInputAssemblyState);
SAME_FIELD(GraphicsPipelineCreateInfo, viewport_state, VkGraphicsPipelineCreateInfo, pViewportState);
SAME_FIELD(GraphicsPipelineCreateInfo, rasterization_state, VkGraphicsPipelineCreateInfo,
           pRasterizationState);
SAME_FIELD(GraphicsPipelineCreateInfo, multisample_state, VkGraphicsPipelineCreateInfo, pMultisampleState);
SAME_FIELD(GraphicsPipelineCreateInfo, color_blend_state, VkGraphicsPipelineCreateInfo, pColorBlendState);
SAME_FIELD(GraphicsPipelineCreateInfo, layout, VkGraphicsPipelineCreateInfo, layout);
SAME_FIELD(GraphicsPipelineCreateInfo, render_pass, VkGraphicsPipelineCreateInfo, renderPass);
SAME_FIELD(GraphicsPipelineCreateInfo, base_pipeline_index, VkGraphicsPipelineCreateInfo, basePipelineIndex);
}  // namespace gpu_doctor::vulkan
