#include "vulkan.h"

#include <algorithm>
#include <iterator>

namespace gpu_doctor::vulkan {
namespace {

Instance create_instance() {
  // No layers and no surface extensions: each would be one more thing that a headless machine can lack.
  ApplicationInfo application;
  application.application_name = "gpu-doctor";
  application.api_version = kVersion1_1;
  InstanceCreateInfo info;
  info.application = &application;
  Instance instance = nullptr;
  api().vkCreateInstance(&info, nullptr, &instance);
  return instance;
}

// The family that a renderer would use, or else the first.
uint32_t graphics_family(PhysicalDevice physical) {
  constexpr uint32_t kGraphics = 1;
  const auto families =
      enumerate<QueueFamilyProperties>(api().vkGetPhysicalDeviceQueueFamilyProperties, physical);
  const auto found = std::find_if(families.begin(), families.end(),
                                  [](QueueFamilyProperties family) { return family.flags & kGraphics; });
  return found == families.end() ? 0 : found - families.begin();
}

Owned<Device> create_device(PhysicalDevice physical, uint32_t family,
                            const std::vector<const char*>& extensions) {
  const float priority = 0;
  QueueCreateInfo queue;
  queue.family = family;
  queue.count = 1;
  queue.priorities = &priority;
  DeviceCreateInfo info;
  info.queue_count = 1;
  info.queues = &queue;
  info.extension_count = extensions.size();
  info.extensions = extensions.data();
  Device device = nullptr;
  api().vkCreateDevice(physical, &info, nullptr, &device);
  return {device, [](Device owned) { api().vkDestroyDevice.release(owned, nullptr); }};
}

}  // namespace

std::string Api::error_name(int code) {
  static constexpr const char* kNames[] = {"OUT_OF_HOST_MEMORY",
                                           "OUT_OF_DEVICE_MEMORY",
                                           "INITIALIZATION_FAILED",
                                           "DEVICE_LOST",
                                           "MEMORY_MAP_FAILED",
                                           "LAYER_NOT_PRESENT",
                                           "EXTENSION_NOT_PRESENT",
                                           "FEATURE_NOT_PRESENT",
                                           "INCOMPATIBLE_DRIVER",
                                           "TOO_MANY_OBJECTS",
                                           "FORMAT_NOT_SUPPORTED",
                                           "FRAGMENTED_POOL",
                                           "UNKNOWN"};
  const size_t index = -(code + 1);
  return "VK_ERROR_" + (index < std::size(kNames) ? kNames[index] : std::to_string(code));
}

const Api& api() {
  static const Api loaded{Library(library_names::kVulkan)};
  return loaded;
}

const std::vector<PhysicalDevice>& physical_devices() {
  static const auto devices = enumerate<PhysicalDevice>(api().vkEnumeratePhysicalDevices, create_instance());
  return devices;
}

OpenDevice::OpenDevice(PhysicalDevice physical, const std::vector<const char*>& extensions)
    : physical_(physical),
      family_(graphics_family(physical)),
      device_(create_device(physical, family_, extensions)) {
  api().vkGetDeviceQueue(device_.get(), family_, 0, &queue_);
}

Owned<Fence> OpenDevice::create_fence() const {
  return create<Fence>(api().vkCreateFence, api().vkDestroyFence, FenceCreateInfo{});
}

bool OpenDevice::signal_and_wait(Fence fence, const SubmitInfo* work) const {
  api().vkQueueSubmit(queue_, work ? 1 : 0, work, fence);
  // No time limit of its own: the parent's deadline ends a wait that is too long, and names this call.
  const int code = api().vkWaitForFences.attempt(device_.get(), 1, &fence, true, UINT64_MAX);
  api().vkWaitForFences.check(code);
  return code == 0;
}

}  // namespace gpu_doctor::vulkan
