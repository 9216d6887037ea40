#include "vulkan_picture.h"

#include "../driver/vulkan_memory.h"
#include "picture.h"

namespace gpu_doctor::probes {
namespace {

using namespace vulkan;

constexpr uint32_t kVertexCode[] = {
#include "../shaders/picture.vert.inc"
};
constexpr uint32_t kFragmentCode[] = {
#include "../shaders/picture.frag.inc"
};

struct ShaderInput {
  uint32_t seed, side;
};

constexpr Rect2D kWholePicture{{0, 0}, {kPictureSide, kPictureSide}};

Bound<Image> create_target(const OpenDevice& device) {
  ImageCreateInfo info;
  info.image_type = kImage2D;
  info.format = kRgba32Unsigned;
  info.extent = {kPictureSide, kPictureSide, 1};
  info.mip_levels = info.array_layers = info.samples = 1;
  info.usage = kImageColorAttachment | kImageTransferSource;
  return create_image(device, info);
}

Owned<ImageView> create_view(const OpenDevice& device, Image image) {
  ImageViewCreateInfo info;
  info.image = image;
  info.view_type = kView2D;
  info.format = kRgba32Unsigned;
  info.subresource_range = {kColorAspect, 0, 1, 0, 1};
  return device.create<ImageView>(api().vkCreateImageView, api().vkDestroyImageView, info);
}

// It clears the image, and leaves it ready to be copied.
Owned<RenderPass> create_pass(const OpenDevice& device) {
  AttachmentDescription attachment;
  attachment.format = kRgba32Unsigned;
  attachment.samples = 1;
  attachment.load_op = kLoadClear;
  attachment.final_layout = kLayoutTransferSource;
  const AttachmentReference color{0, kLayoutColorAttachment};
  SubpassDescription subpass;
  subpass.color_attachment_count = 1;
  subpass.color_attachments = &color;
  SubpassDependency before_copy;
  before_copy.dst_subpass = kOutsidePass;
  before_copy.src_stage_mask = kStageColorOutput;
  before_copy.src_access_mask = kAccessColorWrite;
  before_copy.dst_stage_mask = kStageTransfer;
  before_copy.dst_access_mask = kAccessTransferRead;
  RenderPassCreateInfo info;
  info.attachment_count = info.subpass_count = info.dependency_count = 1;
  info.attachments = &attachment;
  info.subpasses = &subpass;
  info.dependencies = &before_copy;
  return device.create<RenderPass>(api().vkCreateRenderPass, api().vkDestroyRenderPass, info);
}

Owned<Framebuffer> create_framebuffer(const OpenDevice& device, RenderPass pass, ImageView view) {
  FramebufferCreateInfo info;
  info.render_pass = pass;
  info.attachment_count = info.layers = 1;
  info.attachments = &view;
  info.width = info.height = kPictureSide;
  return device.create<Framebuffer>(api().vkCreateFramebuffer, api().vkDestroyFramebuffer, info);
}

Owned<PipelineLayout> create_layout(const OpenDevice& device) {
  const PushConstantRange input{kFragmentShader, 0, sizeof(ShaderInput)};
  PipelineLayoutCreateInfo info;
  info.push_constant_range_count = 1;
  info.push_constant_ranges = &input;
  return device.create<PipelineLayout>(api().vkCreatePipelineLayout, api().vkDestroyPipelineLayout, info);
}

template <size_t kWords>
Owned<ShaderModule> create_shader(const OpenDevice& device, const uint32_t (&code)[kWords]) {
  ShaderModuleCreateInfo info;
  info.code_size = sizeof code;
  info.code = code;
  return device.create<ShaderModule>(api().vkCreateShaderModule, api().vkDestroyShaderModule, info);
}

Owned<Pipeline> create_pipeline(const OpenDevice& device, RenderPass pass, PipelineLayout layout) {
  const auto vertex = create_shader(device, kVertexCode), fragment = create_shader(device, kFragmentCode);
  PipelineShaderStageCreateInfo stages[2];
  stages[0].stage = kVertexShader;
  stages[0].module = vertex.get();
  stages[1].stage = kFragmentShader;
  stages[1].module = fragment.get();
  stages[0].name = stages[1].name = "main";

  const PipelineVertexInputStateCreateInfo no_vertex_buffers;
  PipelineInputAssemblyStateCreateInfo assembly;
  assembly.topology = kTriangleList;
  const Viewport viewport{0, 0, kPictureSide, kPictureSide, 0, 1};
  PipelineViewportStateCreateInfo view;
  view.viewport_count = view.scissor_count = 1;
  view.viewports = &viewport;
  view.scissors = &kWholePicture;
  PipelineRasterizationStateCreateInfo rasterization;
  rasterization.line_width = 1;
  PipelineMultisampleStateCreateInfo multisample;
  multisample.rasterization_samples = 1;
  PipelineColorBlendAttachmentState overwrite;
  overwrite.color_write_mask = 0b1111;
  PipelineColorBlendStateCreateInfo blend;
  blend.attachment_count = 1;
  blend.attachments = &overwrite;

  GraphicsPipelineCreateInfo info;
  info.stage_count = 2;
  info.stages = stages;
  info.vertex_input_state = &no_vertex_buffers;
  info.input_assembly_state = &assembly;
  info.viewport_state = &view;
  info.rasterization_state = &rasterization;
  info.multisample_state = &multisample;
  info.color_blend_state = &blend;
  info.layout = layout;
  info.render_pass = pass;
  Pipeline pipeline = nullptr;
  api().vkCreateGraphicsPipelines(device.handle(), nullptr, 1, &info, nullptr, &pipeline);
  return device.own(pipeline, api().vkDestroyPipeline);
}

Owned<CommandPool> create_pool(const OpenDevice& device) {
  CommandPoolCreateInfo info;
  info.queue_family_index = device.family();
  return device.create<CommandPool>(api().vkCreateCommandPool, api().vkDestroyCommandPool, info);
}

// It goes with its pool.
CommandBuffer begin_commands(const OpenDevice& device, CommandPool pool) {
  CommandBufferAllocateInfo info;
  info.command_pool = pool;
  info.command_buffer_count = 1;
  CommandBuffer commands = nullptr;
  api().vkAllocateCommandBuffers(device.handle(), &info, &commands);
  const CommandBufferBeginInfo begin;
  api().vkBeginCommandBuffer(commands, &begin);
  return commands;
}

void record_copy(const OpenDevice& device, CommandBuffer commands, Image image, Buffer buffer,
                 Reader reader) {
  BufferImageCopy region;
  region.image_subresource = {kColorAspect, 0, 0, 1};
  region.image_extent = {kPictureSide, kPictureSide, 1};
  api().vkCmdCopyImageToBuffer(commands, image, kLayoutTransferSource, buffer, 1, &region);

  // A fence alone shows the copy neither to the host nor to another interface, which must be given the
  // buffer.
  const bool for_host = reader == Reader::kHost;
  BufferMemoryBarrier barrier;
  barrier.src_access_mask = kAccessTransferWrite;
  barrier.dst_access_mask = for_host ? kAccessHostRead : 0;
  barrier.src_queue_family_index = device.family();
  barrier.dst_queue_family_index = for_host ? device.family() : kExternalFamily;
  barrier.buffer = buffer;
  barrier.size = kPictureBytes;
  api().vkCmdPipelineBarrier(commands, kStageTransfer, for_host ? kStageHost : kStageEnd, 0, 0, nullptr, 1,
                             &barrier, 0, nullptr);
}

}  // namespace

void draw_picture(const OpenDevice& device, uint32_t seed, Buffer buffer, Reader reader) {
  const Api& vk = api();
  const Bound<Image> image = create_target(device);
  const auto view = create_view(device, image.object.get());
  const auto pass = create_pass(device);
  const auto framebuffer = create_framebuffer(device, pass.get(), view.get());
  const auto layout = create_layout(device);
  const auto pipeline = create_pipeline(device, pass.get(), layout.get());
  const auto pool = create_pool(device);
  const CommandBuffer commands = begin_commands(device, pool.get());

  const ClearValue background{{kPoison, kPoison, kPoison, kPoison}};
  RenderPassBeginInfo begin;
  begin.render_pass = pass.get();
  begin.framebuffer = framebuffer.get();
  begin.render_area = kWholePicture;
  begin.clear_value_count = 1;
  begin.clear_values = &background;
  vk.vkCmdBeginRenderPass(commands, &begin, kInlineCommands);
  vk.vkCmdBindPipeline(commands, kBindGraphics, pipeline.get());
  const ShaderInput input{seed, kPictureSide};
  vk.vkCmdPushConstants(commands, layout.get(), kFragmentShader, 0, sizeof input, &input);
  vk.vkCmdDraw(commands, 3, 1, 0, 0);
  vk.vkCmdEndRenderPass(commands);
  record_copy(device, commands, image.object.get(), buffer, reader);
  vk.vkEndCommandBuffer(commands);

  SubmitInfo work;
  work.command_buffer_count = 1;
  work.command_buffers = &commands;
  device.signal_and_wait(device.create_fence().get(), &work);
}

}  // namespace gpu_doctor::probes
