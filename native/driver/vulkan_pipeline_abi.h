// The part of Vulkan 1.1 that draws a picture. Members have Vulkan's own names.
#pragma once

#include <cstddef>

#include "vulkan_memory_abi.h"

namespace gpu_doctor::vulkan {

using RenderPass = struct OpaqueRenderPass*;
using Framebuffer = struct OpaqueFramebuffer*;
using PipelineLayout = struct OpaquePipelineLayout*;
using ShaderModule = struct OpaqueShaderModule*;
using Pipeline = struct OpaquePipeline*;
using PipelineCache = struct OpaquePipelineCache*;

constexpr uint32_t kLoadClear = 1;
constexpr uint32_t kOutsidePass = ~0U;
constexpr uint32_t kVertexShader = 1;
constexpr uint32_t kFragmentShader = 16;
constexpr uint32_t kTriangleList = 3;
constexpr uint32_t kInlineCommands = 0;
constexpr uint32_t kBindGraphics = 0;

struct ClearValue {
  uint32_t color[4];
};

struct AttachmentDescription {
  uint32_t flags = 0, format = 0, samples = 0, load_op = 0, store_op = 0, stencil_load_op = 0,
           stencil_store_op = 0, initial_layout = 0, final_layout = 0;
};

struct AttachmentReference {
  uint32_t attachment = 0, layout = 0;
};

struct SubpassDescription {
  uint32_t flags = 0, pipeline_bind_point = 0, input_attachment_count = 0;
  const AttachmentReference* input_attachments = nullptr;
  uint32_t color_attachment_count = 0;
  const AttachmentReference* color_attachments = nullptr;
  const AttachmentReference* resolve_attachments = nullptr;
  const AttachmentReference* depth_stencil_attachment = nullptr;
  uint32_t preserve_attachment_count = 0;
  const uint32_t* preserve_attachments = nullptr;
};

struct SubpassDependency {
  uint32_t src_subpass = 0, dst_subpass = 0, src_stage_mask = 0, dst_stage_mask = 0, src_access_mask = 0,
           dst_access_mask = 0, dependency_flags = 0;
};

struct RenderPassCreateInfo {
  int type = 38;
  const void* next = nullptr;
  uint32_t flags = 0, attachment_count = 0;
  const AttachmentDescription* attachments = nullptr;
  uint32_t subpass_count = 0;
  const SubpassDescription* subpasses = nullptr;
  uint32_t dependency_count = 0;
  const SubpassDependency* dependencies = nullptr;
};

struct FramebufferCreateInfo {
  int type = 37;
  const void* next = nullptr;
  uint32_t flags = 0;
  RenderPass render_pass = nullptr;
  uint32_t attachment_count = 0;
  const ImageView* attachments = nullptr;
  uint32_t width = 0, height = 0, layers = 0;
};

struct RenderPassBeginInfo {
  int type = 43;
  const void* next = nullptr;
  RenderPass render_pass = nullptr;
  Framebuffer framebuffer = nullptr;
  Rect2D render_area = {};
  uint32_t clear_value_count = 0;
  const ClearValue* clear_values = nullptr;
};

struct PushConstantRange {
  uint32_t stage_flags = 0, offset = 0, size = 0;
};

struct PipelineLayoutCreateInfo {
  int type = 30;
  const void* next = nullptr;
  uint32_t flags = 0, set_layout_count = 0;
  const void* set_layouts = nullptr;
  uint32_t push_constant_range_count = 0;
  const PushConstantRange* push_constant_ranges = nullptr;
};

struct ShaderModuleCreateInfo {
  int type = 16;
  const void* next = nullptr;
  uint32_t flags = 0;
  size_t code_size = 0;
  const uint32_t* code = nullptr;
};

struct PipelineShaderStageCreateInfo {
  int type = 18;
  const void* next = nullptr;
  uint32_t flags = 0, stage = 0;
  ShaderModule module = nullptr;
  const char* name = nullptr;
  const void* specialization_info = nullptr;
};

struct PipelineVertexInputStateCreateInfo {
  int type = 19;
  const void* next = nullptr;
  uint32_t flags = 0, vertex_binding_description_count = 0;
  const void* vertex_binding_descriptions = nullptr;
  uint32_t vertex_attribute_description_count = 0;
  const void* vertex_attribute_descriptions = nullptr;
};

struct PipelineInputAssemblyStateCreateInfo {
  int type = 20;
  const void* next = nullptr;
  uint32_t flags = 0, topology = 0, primitive_restart_enable = 0;
};

struct PipelineViewportStateCreateInfo {
  int type = 22;
  const void* next = nullptr;
  uint32_t flags = 0, viewport_count = 0;
  const Viewport* viewports = nullptr;
  uint32_t scissor_count = 0;
  const Rect2D* scissors = nullptr;
};

struct PipelineRasterizationStateCreateInfo {
  int type = 23;
  const void* next = nullptr;
  uint32_t flags = 0, depth_clamp_enable = 0, rasterizer_discard_enable = 0, polygon_mode = 0, cull_mode = 0,
           front_face = 0, depth_bias_enable = 0;
  float depth_bias_constant_factor = 0, depth_bias_clamp = 0, depth_bias_slope_factor = 0, line_width = 0;
};

struct PipelineMultisampleStateCreateInfo {
  int type = 24;
  const void* next = nullptr;
  uint32_t flags = 0, rasterization_samples = 0, sample_shading_enable = 0;
  float min_sample_shading = 0;
  const uint32_t* sample_mask = nullptr;
  uint32_t alpha_to_coverage_enable = 0, alpha_to_one_enable = 0;
};

struct PipelineColorBlendAttachmentState {
  uint32_t blend_enable = 0, src_color_blend_factor = 0, dst_color_blend_factor = 0, color_blend_op = 0,
           src_alpha_blend_factor = 0, dst_alpha_blend_factor = 0, alpha_blend_op = 0, color_write_mask = 0;
};

struct PipelineColorBlendStateCreateInfo {
  int type = 26;
  const void* next = nullptr;
  uint32_t flags = 0, logic_op_enable = 0, logic_op = 0, attachment_count = 0;
  const PipelineColorBlendAttachmentState* attachments = nullptr;
  float blend_constants[4] = {};
};

struct GraphicsPipelineCreateInfo {
  int type = 28;
  const void* next = nullptr;
  uint32_t flags = 0, stage_count = 0;
  const PipelineShaderStageCreateInfo* stages = nullptr;
  const PipelineVertexInputStateCreateInfo* vertex_input_state = nullptr;
  const PipelineInputAssemblyStateCreateInfo* input_assembly_state = nullptr;
  const void* tessellation_state = nullptr;
  const PipelineViewportStateCreateInfo* viewport_state = nullptr;
  const PipelineRasterizationStateCreateInfo* rasterization_state = nullptr;
  const PipelineMultisampleStateCreateInfo* multisample_state = nullptr;
  const void* depth_stencil_state = nullptr;
  const PipelineColorBlendStateCreateInfo* color_blend_state = nullptr;
  const void* dynamic_state = nullptr;
  PipelineLayout layout = nullptr;
  RenderPass render_pass = nullptr;
  uint32_t subpass = 0;
  Pipeline base_pipeline_handle = nullptr;
  int32_t base_pipeline_index = 0;
};

// clang-format off
#define GPU_DOCTOR_VULKAN_PIPELINE_FUNCTIONS(X) \
  X(vkCreateRenderPass, Result(Device, const RenderPassCreateInfo*, const void*, RenderPass*)) \
  X(vkDestroyRenderPass, void(Device, RenderPass, const void*)) \
  X(vkCreateFramebuffer, Result(Device, const FramebufferCreateInfo*, const void*, Framebuffer*)) \
  X(vkDestroyFramebuffer, void(Device, Framebuffer, const void*)) \
  X(vkCreatePipelineLayout, Result(Device, const PipelineLayoutCreateInfo*, const void*, PipelineLayout*)) \
  X(vkDestroyPipelineLayout, void(Device, PipelineLayout, const void*)) \
  X(vkCreateShaderModule, Result(Device, const ShaderModuleCreateInfo*, const void*, ShaderModule*)) \
  X(vkDestroyShaderModule, void(Device, ShaderModule, const void*)) \
  X(vkCreateGraphicsPipelines, Result(Device, PipelineCache, uint32_t, const GraphicsPipelineCreateInfo*, const void*, Pipeline*)) \
  X(vkDestroyPipeline, void(Device, Pipeline, const void*)) \
  X(vkCmdBeginRenderPass, void(CommandBuffer, const RenderPassBeginInfo*, uint32_t)) \
  X(vkCmdBindPipeline, void(CommandBuffer, uint32_t, Pipeline)) \
  X(vkCmdPushConstants, void(CommandBuffer, PipelineLayout, uint32_t, uint32_t, uint32_t, const void*)) \
  X(vkCmdDraw, void(CommandBuffer, uint32_t, uint32_t, uint32_t, uint32_t)) \
  X(vkCmdEndRenderPass, void(CommandBuffer))
// clang-format on

}  // namespace gpu_doctor::vulkan
