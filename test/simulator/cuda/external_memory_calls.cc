// Memory that lavapipe has exported. A mapping holds what the memory held when it was made.
#include <unistd.h>

#include "cuda/context.h"

namespace sim::cuda {
namespace {

constexpr int kOpaqueDescriptor = 1;

struct Import {
  int descriptor;
  u64 bytes;
};

std::mutex imports_mutex;
auto& imports = *new std::map<u64, Import>;

void read_at(int descriptor, u64 offset, void* to, unsigned bytes) {
  require(lseek(descriptor, offset, SEEK_SET) >= 0 && read(descriptor, to, bytes) == int(bytes),
          kInvalidValue);
}

}  // namespace

EXPORT Result cuImportExternalMemory(ExternalMemoryHandle* handle, const ExternalMemory* memory) {
  return guarded([&] {
    Context& context = enter_current("cuImportExternalMemory", out(memory).size);
    require(memory->type == kOpaqueDescriptor && memory->size > 0, kInvalidValue);
    const u64 id = context.new_handle();
    const std::lock_guard lock(imports_mutex);
    imports[id] = {memory->handle.descriptor, memory->size};
    out(handle) = as_handle<ExternalMemoryHandle>(id);
  });
}

EXPORT Result cuExternalMemoryGetMappedBuffer(Pointer* address, ExternalMemoryHandle handle,
                                              const ExternalBuffer* buffer) {
  return guarded([&] {
    Context& context = enter_current("cuExternalMemoryGetMappedBuffer", out(buffer).size);
    const std::lock_guard lock(imports_mutex);
    const Import& imported = look_up(imports, handle);
    require(buffer->offset + buffer->size <= imported.bytes, kInvalidValue);
    // Mesa's file begins with its own size, and then the offset of the data.
    u64 header[2];
    read_at(imported.descriptor, 0, header, sizeof header);
    std::vector<u8> bytes(buffer->size);
    read_at(imported.descriptor, header[1] + buffer->offset, bytes.data(), bytes.size());
    if (picture_fault("wrong-pixel", "cuda", &context.device)) bytes[bytes.size() / 2] ^= 1;
    out(address) = context.memory.allocate(bytes.size());
    DeviceMemory::Access(context.memory, {&context.device}).write(*address, bytes.data(), bytes.size());
  });
}

EXPORT Result cuDestroyExternalMemory(ExternalMemoryHandle handle) {
  return guarded([&] {
    enter_current("cuDestroyExternalMemory");
    const std::lock_guard lock(imports_mutex);
    close(look_up(imports, handle).descriptor);
    imports.erase(id_of(handle));
  });
}

}  // namespace sim::cuda
