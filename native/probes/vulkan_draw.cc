#include <unistd.h>

#include "../driver/vulkan_memory.h"
#include "picture.h"
#include "probes.h"
#include "vulkan_picture.h"

namespace gpu_doctor::probes {
namespace {

Owned<cuda::ExternalMemoryHandle> import_memory(const cuda::Context& context,
                                                const vulkan::OpenDevice& device,
                                                const vulkan::Bound<vulkan::Buffer>& buffer) {
  const cuda::Api& cu = context.enter();
  cuda::ExternalMemory exported;
  exported.descriptor = vulkan::export_memory(device, buffer.memory.get());
  exported.size = buffer.allocated_bytes;
  exported.flags = buffer.is_dedicated ? cuda::kDedicatedMemory : 0;
  cuda::ExternalMemoryHandle imported = nullptr;
  // CUDA takes the descriptor over only if it succeeds.
  const int code = cu.cuImportExternalMemory.attempt(&imported, &exported);
  if (code != 0) close(exported.descriptor);
  cu.cuImportExternalMemory.check(code);
  return {imported, [&context](cuda::ExternalMemoryHandle owned) {
            context.enter_to_release().cuDestroyExternalMemory.release(owned);
          }};
}

}  // namespace

Value vulkan_draw(uint32_t index, uint32_t seed) {
  const vulkan::OpenDevice device(vulkan::physical_devices().at(index));
  const auto buffer = vulkan::create_host_buffer(device, kPictureBytes);
  // Freeing the memory unmaps it.
  void* mapped = nullptr;
  vulkan::api().vkMapMemory(device.handle(), buffer.memory.get(), 0, kPictureBytes, 0, &mapped);
  std::vector<Cell> pixels(kPicturePixels, kBackground);
  std::memcpy(mapped, pixels.data(), kPictureBytes);
  draw_picture(device, seed, buffer.object.get(), Reader::kHost);
  std::memcpy(pixels.data(), mapped, kPictureBytes);
  return compare_picture(pixels, seed);
}

Value interop(Target target, uint32_t index) {
  const vulkan::OpenDevice device(vulkan::physical_devices().at(index), {vulkan::kMemoryExport});
  const auto buffer = vulkan::create_exportable_buffer(device, kPictureBytes);
  draw_picture(device, target.seed, buffer.object.get(), Reader::kCuda);

  cuda::Context& context = cuda::Context::of(target.ordinal);
  const auto imported = import_memory(context, device, buffer);
  const cuda::DeviceMemory pixels = cuda::map_buffer(context, imported.get(), kPictureBytes);
  const cuda::Stream stream(context);
  const Verified verified =
      PatternKernels(context, stream).check({{pixels.get(), 0, kPictureBytes}}, picture_pattern(target.seed));
  return Record{{"pixels", kPicturePixels},
                {"allocatedBytes", buffer.allocated_bytes},
                {"memoryType", buffer.memory_type},
                {"dedicated", buffer.is_dedicated},
                {"mismatch", verified.mismatch.facts()},
                {"malfunction", verified.malfunction}};
}

}  // namespace gpu_doctor::probes
