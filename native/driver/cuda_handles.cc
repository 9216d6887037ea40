#include "cuda_handles.h"

#include <algorithm>

#include "../process/lifetime.h"

namespace gpu_doctor::cuda {
namespace {

// The driver hands out large blocks in pages of this size, so smaller requests gain nothing.
constexpr size_t kSmallestPiece = 2 << 20;
// Grace clears memory as it allocates it, so one call for a whole GPU could run past the limit on a step.
constexpr size_t kLargestPiece = size_t{4} << 30;

DeviceMemory own(const Context& context, DevicePointer pointer) {
  return {pointer,
          [&context](DevicePointer owned) { context.enter_to_release().cuMemFree_v2.release(owned); }};
}

Owned<StreamHandle> create_stream(const Context& context) {
  StreamHandle stream = nullptr;
  context.enter().cuStreamCreate(&stream, kStreamNonBlocking);
  return {stream,
          [&context](StreamHandle owned) { context.enter_to_release().cuStreamDestroy_v2.release(owned); }};
}

template <typename Function, typename Handle>
void synchronize(const Function& function, Handle handle, const char* after) {
  if (const int code = function.attempt(handle)) {
    DriverError error = function.error(code);
    error.detail = std::string("while waiting for ") + after;
    throw error;
  }
}

}  // namespace

DeviceMemory allocate(const Context& context, size_t bytes) {
  DevicePointer pointer = 0;
  context.enter().cuMemAlloc_v2(&pointer, bytes);
  return own(context, pointer);
}

DeviceMemory map_buffer(const Context& context, ExternalMemoryHandle imported, size_t bytes) {
  ExternalBuffer buffer;
  buffer.size = bytes;
  DevicePointer pointer = 0;
  context.enter().cuExternalMemoryGetMappedBuffer(&pointer, imported, &buffer);
  return own(context, pointer);
}

PinnedMemory allocate_pinned(const Context& context, size_t bytes) {
  void* pointer = nullptr;
  context.enter().cuMemHostAlloc(&pointer, bytes, kHostAllocPortable | kHostAllocDeviceMap);
  return {pointer, [&context](void* owned) { context.enter_to_release().cuMemFreeHost.release(owned); }};
}

Event create_event(const Context& context, unsigned flags) {
  EventHandle event = nullptr;
  context.enter().cuEventCreate(&event, flags);
  return {event,
          [&context](EventHandle owned) { context.enter_to_release().cuEventDestroy_v2.release(owned); }};
}

std::vector<Piece> allocate_up_to(const Context& context, size_t bytes) {
  std::vector<Piece> pieces;
  for (size_t size = std::min(bytes, kLargestPiece); size > 0;) {
    DevicePointer pointer = 0;
    const int code = context.enter().cuMemAlloc_v2.attempt(&pointer, size);
    if (code == kOutOfMemory) {
      size = size / 2 / kSmallestPiece * kSmallestPiece;
      continue;
    }
    api().cuMemAlloc_v2.check(code);
    pieces.push_back({own(context, pointer), size});
    bytes -= size;
    size = std::min(size, bytes);
  }
  return pieces;
}

size_t try_allocating(const Context& context, size_t bytes) {
  size_t allocated = 0;
  for (const Piece& piece : allocate_up_to(context, bytes)) allocated += piece.bytes;
  return allocated;
}

Stream::Stream(const Context& context, Waiting waiting) : context_(context), stream_(create_stream(context)) {
  if (waiting == Waiting::kSleep) wake_up_.emplace(create_event(context, kEventBlockingSync));
}

void Stream::wait(const char* after) const {
  if (wake_up_) {
    record(*wake_up_);
    wait_for(*wake_up_, after);
  }
  synchronize(context_.enter().cuStreamSynchronize, handle(), after);
}

void Stream::wait_for(const Event& event, const char* after) const {
  synchronize(context_.enter().cuEventSynchronize, event.get(), after);
}

void Stream::record(const Event& event) const { context_.enter().cuEventRecord(event.get(), handle()); }

void Stream::enqueue_upload(DevicePointer to, const void* from, size_t bytes) const {
  context_.enter().cuMemcpyHtoDAsync_v2(to, from, bytes, handle());
}

void Stream::enqueue_download(void* to, DevicePointer from, size_t bytes) const {
  context_.enter().cuMemcpyDtoHAsync_v2(to, from, bytes, handle());
}

void Stream::enqueue_fill(DevicePointer to, u32 word, size_t words) const {
  context_.enter().cuMemsetD32Async(to, word, words, handle());
}

void Stream::upload(DevicePointer to, const void* from, size_t bytes) const {
  enqueue_upload(to, from, bytes);
  wait("a copy to the GPU");
}

void Stream::download(void* to, DevicePointer from, size_t bytes) const {
  enqueue_download(to, from, bytes);
  wait("a copy from the GPU");
}

void Stream::fill(DevicePointer to, u32 word, size_t words) const {
  enqueue_fill(to, word, words);
  wait("a memset");
}

void Stream::enqueue_packed(const Kernel& kernel, unsigned blocks, void** arguments) const {
  lifetime::throw_if_leaving();
  context_.enter().cuLaunchKernel(kernel.handle, blocks, 1, 1, kBlockThreads, 1, 1, 0, handle(), arguments,
                                  nullptr);
}

}  // namespace gpu_doctor::cuda
