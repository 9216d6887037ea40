// The part of Vulkan 1.1 that holds and copies a picture. Members have Vulkan's own names.
#pragma once

#include "vulkan_abi.h"

namespace gpu_doctor::vulkan {

using DeviceMemory = struct OpaqueDeviceMemory*;
using Buffer = struct OpaqueBuffer*;
using Image = struct OpaqueImage*;
using ImageView = struct OpaqueImageView*;
using CommandPool = struct OpaqueCommandPool*;
using CommandBuffer = struct OpaqueCommandBuffer*;

constexpr uint32_t kDeviceLocal = 1;
constexpr uint32_t kHostVisible = 2;
constexpr uint32_t kHostCoherent = 4;
constexpr uint32_t kOpaqueDescriptor = 1;
constexpr uint32_t kBufferTransferDestination = 2;
constexpr uint32_t kImage2D = 1;
constexpr uint32_t kView2D = 1;
constexpr uint32_t kRgba32Unsigned = 107;
constexpr uint32_t kImageColorAttachment = 16;
constexpr uint32_t kImageTransferSource = 1;
constexpr uint32_t kColorAspect = 1;
constexpr uint32_t kLayoutColorAttachment = 2;
constexpr uint32_t kLayoutTransferSource = 6;
constexpr uint32_t kStageColorOutput = 1024;
constexpr uint32_t kStageTransfer = 4096;
constexpr uint32_t kStageEnd = 8192;
constexpr uint32_t kStageHost = 16384;
constexpr uint32_t kAccessColorWrite = 256;
constexpr uint32_t kAccessTransferRead = 2048;
constexpr uint32_t kAccessTransferWrite = 4096;
constexpr uint32_t kAccessHostRead = 8192;
constexpr uint32_t kExternalFamily = ~1U;

struct Offset2D {
  int32_t x = 0, y = 0;
};

struct Offset3D {
  int32_t x = 0, y = 0, z = 0;
};

struct Extent2D {
  uint32_t width = 0, height = 0;
};

struct Extent3D {
  uint32_t width = 0, height = 0, depth = 0;
};

struct Rect2D {
  Offset2D offset = {};
  Extent2D extent = {};
};

struct Viewport {
  float x = 0, y = 0, width = 0, height = 0, min_depth = 0, max_depth = 0;
};

struct MemoryType {
  uint32_t property_flags = 0, heap_index = 0;
};

struct MemoryHeap {
  uint64_t size = 0;
  uint32_t flags = 0;
};

struct PhysicalDeviceMemoryProperties {
  uint32_t memory_type_count = 0;
  MemoryType memory_types[32] = {};
  uint32_t memory_heap_count = 0;
  MemoryHeap memory_heaps[16] = {};
};

struct MemoryRequirements {
  uint64_t size = 0, alignment = 0;
  uint32_t memory_type_bits = 0;
};

struct MemoryRequirements2 {
  int type = 1000146003;
  void* next = nullptr;
  MemoryRequirements memory_requirements = {};
};

struct MemoryDedicatedRequirements {
  int type = 1000127000;
  void* next = nullptr;
  uint32_t prefers_dedicated_allocation = 0, requires_dedicated_allocation = 0;
};

struct BufferMemoryRequirementsInfo2 {
  int type = 1000146000;
  const void* next = nullptr;
  Buffer buffer = nullptr;
};

struct MemoryAllocateInfo {
  int type = 5;
  const void* next = nullptr;
  uint64_t allocation_size = 0;
  uint32_t memory_type_index = 0;
};

struct MemoryDedicatedAllocateInfo {
  int type = 1000127001;
  const void* next = nullptr;
  Image image = nullptr;
  Buffer buffer = nullptr;
};

struct ExportMemoryAllocateInfo {
  int type = 1000072002;
  const void* next = nullptr;
  uint32_t handle_types = 0;
};

struct MemoryGetFdInfoKHR {
  int type = 1000074002;
  const void* next = nullptr;
  DeviceMemory memory = nullptr;
  uint32_t handle_type = 0;
};

struct ExternalMemoryBufferCreateInfo {
  int type = 1000072000;
  const void* next = nullptr;
  uint32_t handle_types = 0;
};

struct BufferCreateInfo {
  int type = 12;
  const void* next = nullptr;
  uint32_t flags = 0;
  uint64_t size = 0;
  uint32_t usage = 0, sharing_mode = 0, queue_family_index_count = 0;
  const uint32_t* queue_family_indices = nullptr;
};

struct ImageCreateInfo {
  int type = 14;
  const void* next = nullptr;
  uint32_t flags = 0, image_type = 0, format = 0;
  Extent3D extent = {};
  uint32_t mip_levels = 0, array_layers = 0, samples = 0, tiling = 0, usage = 0, sharing_mode = 0,
           queue_family_index_count = 0;
  const uint32_t* queue_family_indices = nullptr;
  uint32_t initial_layout = 0;
};

struct ComponentMapping {
  uint32_t r = 0, g = 0, b = 0, a = 0;
};

struct ImageSubresourceRange {
  uint32_t aspect_mask = 0, base_mip_level = 0, level_count = 0, base_array_layer = 0, layer_count = 0;
};

struct ImageSubresourceLayers {
  uint32_t aspect_mask = 0, mip_level = 0, base_array_layer = 0, layer_count = 0;
};

struct ImageViewCreateInfo {
  int type = 15;
  const void* next = nullptr;
  uint32_t flags = 0;
  Image image = nullptr;
  uint32_t view_type = 0, format = 0;
  ComponentMapping components = {};
  ImageSubresourceRange subresource_range = {};
};

struct CommandPoolCreateInfo {
  int type = 39;
  const void* next = nullptr;
  uint32_t flags = 0, queue_family_index = 0;
};

struct CommandBufferAllocateInfo {
  int type = 40;
  const void* next = nullptr;
  CommandPool command_pool = nullptr;
  uint32_t level = 0, command_buffer_count = 0;
};

struct CommandBufferBeginInfo {
  int type = 42;
  const void* next = nullptr;
  uint32_t flags = 0;
  const void* inheritance_info = nullptr;
};

struct BufferImageCopy {
  uint64_t buffer_offset = 0;
  uint32_t buffer_row_length = 0, buffer_image_height = 0;
  ImageSubresourceLayers image_subresource = {};
  Offset3D image_offset = {};
  Extent3D image_extent = {};
};

struct BufferMemoryBarrier {
  int type = 44;
  const void* next = nullptr;
  uint32_t src_access_mask = 0, dst_access_mask = 0, src_queue_family_index = 0, dst_queue_family_index = 0;
  Buffer buffer = nullptr;
  uint64_t offset = 0, size = 0;
};

struct SubmitInfo {
  int type = 4;
  const void* next = nullptr;
  uint32_t wait_semaphore_count = 0;
  const void* wait_semaphores = nullptr;
  const uint32_t* wait_dst_stage_mask = nullptr;
  uint32_t command_buffer_count = 0;
  const CommandBuffer* command_buffers = nullptr;
  uint32_t signal_semaphore_count = 0;
  const void* signal_semaphores = nullptr;
};

// clang-format off
#define GPU_DOCTOR_VULKAN_MEMORY_FUNCTIONS(X) \
  X(vkGetPhysicalDeviceMemoryProperties, void(PhysicalDevice, PhysicalDeviceMemoryProperties*)) \
  X(vkAllocateMemory, Result(Device, const MemoryAllocateInfo*, const void*, DeviceMemory*)) \
  X(vkFreeMemory, void(Device, DeviceMemory, const void*)) \
  X(vkMapMemory, Result(Device, DeviceMemory, uint64_t, uint64_t, uint32_t, void**)) \
  X(vkCreateBuffer, Result(Device, const BufferCreateInfo*, const void*, Buffer*)) \
  X(vkDestroyBuffer, void(Device, Buffer, const void*)) \
  X(vkGetBufferMemoryRequirements2, void(Device, const BufferMemoryRequirementsInfo2*, MemoryRequirements2*)) \
  X(vkBindBufferMemory, Result(Device, Buffer, DeviceMemory, uint64_t)) \
  X(vkCreateImage, Result(Device, const ImageCreateInfo*, const void*, Image*)) \
  X(vkDestroyImage, void(Device, Image, const void*)) \
  X(vkGetImageMemoryRequirements, void(Device, Image, MemoryRequirements*)) \
  X(vkBindImageMemory, Result(Device, Image, DeviceMemory, uint64_t)) \
  X(vkCreateImageView, Result(Device, const ImageViewCreateInfo*, const void*, ImageView*)) \
  X(vkDestroyImageView, void(Device, ImageView, const void*)) \
  X(vkCreateCommandPool, Result(Device, const CommandPoolCreateInfo*, const void*, CommandPool*)) \
  X(vkDestroyCommandPool, void(Device, CommandPool, const void*)) \
  X(vkAllocateCommandBuffers, Result(Device, const CommandBufferAllocateInfo*, CommandBuffer*)) \
  X(vkBeginCommandBuffer, Result(CommandBuffer, const CommandBufferBeginInfo*)) \
  X(vkEndCommandBuffer, Result(CommandBuffer)) \
  X(vkCmdCopyImageToBuffer, void(CommandBuffer, Image, uint32_t, Buffer, uint32_t, const BufferImageCopy*)) \
  X(vkCmdPipelineBarrier, void(CommandBuffer, uint32_t, uint32_t, uint32_t, uint32_t, const void*, uint32_t, const BufferMemoryBarrier*, uint32_t, const void*))
// clang-format on

}  // namespace gpu_doctor::vulkan
