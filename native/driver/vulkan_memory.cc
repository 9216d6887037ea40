#include "vulkan_memory.h"

namespace gpu_doctor::vulkan {
namespace {

// Vulkan orders the types so that the first one which fits is the best.
uint32_t memory_type(const OpenDevice& device, uint32_t allowed_types, uint32_t needed) {
  PhysicalDeviceMemoryProperties memory;
  api().vkGetPhysicalDeviceMemoryProperties(device.physical(), &memory);
  for (uint32_t type = 0; type < memory.memory_type_count; type++) {
    if (allowed_types >> type & 1 && (memory.memory_types[type].property_flags & needed) == needed)
      return type;
  }
  throw DriverError{"vulkan", "vkGetPhysicalDeviceMemoryProperties", std::nullopt, "no memory type",
                    "no memory type has the properties " + std::to_string(needed)};
}

// `extras` is the chain of the allocation's other structs.
template <typename Handle, typename Binder>
Bound<Handle> bind_memory(const OpenDevice& device, Owned<Handle> object, const Binder& bind,
                          const MemoryRequirements& needs, uint32_t properties, const void* extras,
                          bool is_dedicated) {
  MemoryAllocateInfo info;
  info.next = extras;
  info.allocation_size = needs.size;
  info.memory_type_index = memory_type(device, needs.memory_type_bits, properties);
  auto memory = device.create<DeviceMemory>(api().vkAllocateMemory, api().vkFreeMemory, info);
  bind(device.handle(), object.get(), memory.get(), 0);
  return {std::move(memory), std::move(object), needs.size, info.memory_type_index, is_dedicated};
}

Bound<Buffer> create_buffer(const OpenDevice& device, uint64_t bytes, uint32_t properties, bool is_exported) {
  ExternalMemoryBufferCreateInfo external;
  external.handle_types = kOpaqueDescriptor;
  BufferCreateInfo info;
  info.next = is_exported ? &external : nullptr;
  info.size = bytes;
  info.usage = kBufferTransferDestination;
  auto buffer = device.create<Buffer>(api().vkCreateBuffer, api().vkDestroyBuffer, info);

  BufferMemoryRequirementsInfo2 question;
  question.buffer = buffer.get();
  MemoryDedicatedRequirements dedication;
  MemoryRequirements2 needs;
  needs.next = &dedication;
  api().vkGetBufferMemoryRequirements2(device.handle(), &question, &needs);
  const bool is_dedicated = dedication.requires_dedicated_allocation;

  MemoryDedicatedAllocateInfo dedicated;
  dedicated.buffer = buffer.get();
  ExportMemoryAllocateInfo exported;
  exported.next = is_dedicated ? &dedicated : nullptr;
  exported.handle_types = kOpaqueDescriptor;
  return bind_memory(device, std::move(buffer), api().vkBindBufferMemory, needs.memory_requirements,
                     properties, is_exported ? &exported : exported.next, is_dedicated);
}

}  // namespace

// Only an image that is shared can require a dedicated allocation.
Bound<Image> create_image(const OpenDevice& device, const ImageCreateInfo& info) {
  auto image = device.create<Image>(api().vkCreateImage, api().vkDestroyImage, info);
  MemoryRequirements needs;
  api().vkGetImageMemoryRequirements(device.handle(), image.get(), &needs);
  return bind_memory(device, std::move(image), api().vkBindImageMemory, needs, kDeviceLocal, nullptr, false);
}

Bound<Buffer> create_host_buffer(const OpenDevice& device, uint64_t bytes) {
  return create_buffer(device, bytes, kHostVisible | kHostCoherent, false);
}

Bound<Buffer> create_exportable_buffer(const OpenDevice& device, uint64_t bytes) {
  return create_buffer(device, bytes, kDeviceLocal, true);
}

int export_memory(const OpenDevice& device, DeviceMemory memory) {
  // The loader exports no function of an extension.
  constexpr const char* kName = "vkGetMemoryFdKHR";
  const auto look_up =
      reinterpret_cast<void* (*)(Device, const char*)>(api().library.symbol("vkGetDeviceProcAddr"));
  const Function<Api, Result(Device, const MemoryGetFdInfoKHR*, int*)> get(look_up(device.handle(), kName),
                                                                           kName);
  MemoryGetFdInfoKHR info;
  info.memory = memory;
  info.handle_type = kOpaqueDescriptor;
  int descriptor = -1;
  get(device.handle(), &info, &descriptor);
  return descriptor;
}

}  // namespace gpu_doctor::vulkan
