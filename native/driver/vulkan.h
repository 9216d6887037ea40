#pragma once

#include <string>
#include <vector>

#include "library.h"
#include "owned.h"
#include "vulkan_pipeline_abi.h"

namespace gpu_doctor::vulkan {

struct Api {
  static constexpr const char* kLibrary = "vulkan";
  static constexpr int kMissing = kIncompatibleDriver;
  static bool failed(int code) { return code < 0; }
  static std::string error_name(int code);

  const Library library;
  GPU_DOCTOR_VULKAN_FUNCTIONS(GPU_DOCTOR_BIND)
  GPU_DOCTOR_VULKAN_MEMORY_FUNCTIONS(GPU_DOCTOR_BIND)
  GPU_DOCTOR_VULKAN_PIPELINE_FUNCTIONS(GPU_DOCTOR_BIND)
};

const Api& api();

// Vulkan's way to list things: ask how many, then ask for them.
template <typename Item, typename Lister, typename... Arguments>
std::vector<Item> enumerate(const Lister& lister, Arguments... arguments) {
  uint32_t count = 0;
  lister(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  if (count > 0) lister(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

// In the loader's order, from an instance that lasts as long as the process.
const std::vector<PhysicalDevice>& physical_devices();

// A logical device with one queue.
class OpenDevice {
 public:
  explicit OpenDevice(PhysicalDevice physical, const std::vector<const char*>& extensions = {});

  PhysicalDevice physical() const { return physical_; }
  Device handle() const { return device_.get(); }
  uint32_t family() const { return family_; }

  template <typename Handle, typename Destroyer>
  Owned<Handle> own(Handle object, const Destroyer& destroy) const {
    return {object, [device = handle(), &destroy](Handle owned) { destroy.release(device, owned, nullptr); }};
  }

  template <typename Handle, typename Creator, typename Destroyer, typename Info>
  Owned<Handle> create(const Creator& make, const Destroyer& destroy, const Info& info) const {
    Handle object = nullptr;
    make(handle(), &info, nullptr, &object);
    return own(object, destroy);
  }

  Owned<Fence> create_fence() const;
  // Submits the work, if any, with the fence, and waits for it. Says whether it was signalled.
  bool signal_and_wait(Fence fence, const SubmitInfo* work = nullptr) const;

 private:
  PhysicalDevice physical_;
  uint32_t family_;
  Owned<Device> device_;
  Queue queue_ = nullptr;
};

}  // namespace gpu_doctor::vulkan
