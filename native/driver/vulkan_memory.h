// Images and buffers, each with memory of its own.
#pragma once

#include "vulkan.h"

namespace gpu_doctor::vulkan {

template <typename Handle>
struct Bound {
  Owned<DeviceMemory> memory;
  Owned<Handle> object;
  uint64_t allocated_bytes;
  uint32_t memory_type;
  bool is_dedicated;
};

Bound<Image> create_image(const OpenDevice& device, const ImageCreateInfo& info);

// A destination for copies. The host can map it, and needs no flush to see them.
Bound<Buffer> create_host_buffer(const OpenDevice& device, uint64_t bytes);

// A destination for copies, in the GPU's memory. The device must have been opened with kMemoryExport.
Bound<Buffer> create_exportable_buffer(const OpenDevice& device, uint64_t bytes);
constexpr const char* kMemoryExport = "VK_KHR_external_memory_fd";
// A new descriptor, which the caller owns.
int export_memory(const OpenDevice& device, DeviceMemory memory);

}  // namespace gpu_doctor::vulkan
