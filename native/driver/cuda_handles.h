// Memory, events and streams that free themselves.
#pragma once

#include <optional>
#include <vector>

#include "../kernels/shared.h"
#include "cuda.h"
#include "owned.h"

namespace gpu_doctor::cuda {

using DeviceMemory = Owned<DevicePointer>;
using PinnedMemory = Owned<void*>;
using Event = Owned<EventHandle>;

DeviceMemory allocate(const Context& context, size_t bytes);
DeviceMemory map_buffer(const Context& context, ExternalMemoryHandle imported, size_t bytes);
PinnedMemory allocate_pinned(const Context& context, size_t bytes);
Event create_event(const Context& context, unsigned flags = 0);

struct Piece {
  DeviceMemory memory;
  size_t bytes;
};

// Up to `bytes`, in pieces of 4 GiB while the driver has them, and then in ever smaller ones.
std::vector<Piece> allocate_up_to(const Context& context, size_t bytes);
// How much of `bytes` the driver would allocate now. All of it is freed again.
size_t try_allocating(const Context& context, size_t bytes);

// All work goes through a stream of the probe's own, so that two probes can share a GPU. Each method but
// the enqueue ones waits for its work, so that a fault surfaces at the step that caused it.
class Stream {
 public:
  // The driver spins while it waits, which answers soonest. Sleeping leaves the processor to other GPUs'
  // probes.
  enum class Waiting { kSpin, kSleep };

  explicit Stream(const Context& context, Waiting waiting = Waiting::kSpin);

  StreamHandle handle() const { return stream_.get(); }
  const Context& context() const { return context_; }

  // `after` names the work that is waited for.
  void wait(const char* after) const;

  // Waits only for the work before an event that has been recorded.
  void wait_for(const Event& event, const char* after) const;
  void record(const Event& event) const;

  // The host's side must be pinned, or the driver would wait for the stream.
  void enqueue_upload(DevicePointer to, const void* from, size_t bytes) const;
  void enqueue_download(void* to, DevicePointer from, size_t bytes) const;
  void enqueue_fill(DevicePointer to, u32 word, size_t words) const;

  void upload(DevicePointer to, const void* from, size_t bytes) const;
  void download(void* to, DevicePointer from, size_t bytes) const;
  void fill(DevicePointer to, u32 word, size_t words) const;

  template <typename T>
  DeviceMemory upload(const std::vector<T>& values) const {
    DeviceMemory memory = allocate(context_, values.size() * sizeof(T));
    upload(memory.get(), values.data(), values.size() * sizeof(T));
    return memory;
  }

  template <typename T>
  std::vector<T> download(DevicePointer from, size_t count) const {
    std::vector<T> values(count);
    download(values.data(), from, count * sizeof(T));
    return values;
  }

  // The arguments must have exactly the sizes of the kernel's parameters.
  template <typename... Arguments>
  void enqueue(const Kernel& kernel, unsigned blocks, Arguments... arguments) const {
    void* pointers[] = {&arguments...};
    enqueue_packed(kernel, blocks, pointers);
  }

  template <typename... Arguments>
  void launch(const Kernel& kernel, unsigned blocks, Arguments... arguments) const {
    enqueue(kernel, blocks, arguments...);
    wait(kernel.name);
  }

 private:
  void enqueue_packed(const Kernel& kernel, unsigned blocks, void** arguments) const;

  const Context& context_;
  Owned<StreamHandle> stream_;
  std::optional<Event> wake_up_;
};

}  // namespace gpu_doctor::cuda
