// A Vulkan layer that makes lavapipe's devices pose as the machine's GPUs, limits their fences and spoils
// their pictures.
#include <fcntl.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>

#include "machine/faults.h"
#include "machine/run_state.h"

// The function of that name in the next layer down.
#define NEXT(object, name) reinterpret_cast<PFN_##name>(record_of(object).next(#name))

namespace sim::vulkan {
namespace {

constexpr u32 kNvidiaVendor = 0x10DE;

struct Record {
  VkInstance instance;
  PFN_vkGetInstanceProcAddr instance_functions;
  VkDevice device;
  PFN_vkGetDeviceProcAddr device_functions;
  const Device* gpu;
  std::map<std::string, PFN_vkVoidFunction> found_early{};

  PFN_vkVoidFunction next(const char* name) const {
    if (found_early.count(name)) return found_early.at(name);
    return device ? device_functions(device, name) : instance_functions(instance, name);
  }
};

std::mutex mutex;
auto& records = *new std::map<void*, Record>;
auto& posed_gpus = *new std::map<VkPhysicalDevice, const Device*>;
auto& fence_descriptors = *new std::map<VkFence, int>;
// Where the host will read a picture. A probe keeps to one thread.
thread_local void* mapped_picture = nullptr;

// An instance shares its dispatch table with its physical devices, and a device with its queues.
void* table_of(void* object) { return *static_cast<void**>(object); }

Record record_of(void* object) {
  const std::lock_guard lock(mutex);
  return records.at(table_of(object));
}

void remember(void* object, const Record& record) {
  const std::lock_guard lock(mutex);
  records[table_of(object)] = record;
}

// Null for a device that stays lavapipe.
const Device* gpu_of(VkPhysicalDevice physical) {
  const std::lock_guard lock(mutex);
  return posed_gpus[physical];
}

VkResult enter(const char* call, const Device* gpu) {
  return static_cast<VkResult>(guarded([&] { enter_call(call, {gpu}); }));
}

// Takes this layer's link off the loader's chain.
template <typename CreateInfo>
auto take_link(const void* chain, VkStructureType type) {
  auto* info = static_cast<CreateInfo*>(const_cast<void*>(chain));
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO) {
    info = static_cast<CreateInfo*>(const_cast<void*>(info->pNext));
  }
  const auto link = *info->u.pLayerInfo;
  info->u.pLayerInfo = link.pNext;
  return link;
}

template <typename Item>
VkResult give_list(const std::vector<Item>& items, u32* count, Item* place) {
  *count = place ? std::min<u32>(*count, items.size()) : items.size();
  if (place) std::copy_n(items.begin(), *count, place);
  return *count < items.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult CreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                        VkInstance* instance) {
  if (const VkResult planted = enter("vkCreateInstance", nullptr)) return planted;
  const auto link =
      take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  const auto create =
      reinterpret_cast<PFN_vkCreateInstance>(link.pfnNextGetInstanceProcAddr(nullptr, "vkCreateInstance"));
  const VkResult result = create(info, allocator, instance);
  if (result != VK_SUCCESS) return result;
  // Once the instance is made, the loader answers a look-up with the top of the chain, which is this layer.
  Record record{*instance, link.pfnNextGetInstanceProcAddr, nullptr, nullptr, nullptr};
  for (const char* name : {"vkEnumeratePhysicalDevices", "vkGetPhysicalDeviceProperties",
                           "vkGetPhysicalDeviceProperties2", "vkEnumerateDeviceExtensionProperties"}) {
    const PFN_vkVoidFunction function = record.next(name);
    record.found_early[name] = function;
  }
  remember(*instance, record);
  return result;
}

VkResult EnumeratePhysicalDevices(VkInstance instance, u32* count, VkPhysicalDevice* physicals) {
  if (const VkResult planted = enter("vkEnumeratePhysicalDevices", nullptr)) return planted;
  const std::vector<Setting> order = setting("vulkan")["order"].items();
  std::vector<VkPhysicalDevice> found(order.size());
  u32 found_count = found.size();
  const VkResult result = NEXT(instance, vkEnumeratePhysicalDevices)(instance, &found_count, found.data());
  if (result < 0) return result;
  if (found_count < order.size()) {
    std::fputs("simulator: this Vulkan loader gives one device for all of lavapipe's manifests\n", stderr);
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  const std::lock_guard lock(mutex);
  for (size_t i = 0; i < found.size(); i++) {
    posed_gpus[found[i]] = order[i].text() == "lavapipe" ? nullptr : &devices()[order[i].integer()];
  }
  return give_list(found, count, physicals);
}

void pose(const Device& gpu, VkPhysicalDeviceProperties& properties) {
  properties.vendorID = kNvidiaVendor;
  properties.deviceID = gpu.card["pci"]["id"].integer();
  properties.deviceType = gpu.card["integrated"].flag() ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
                                                        : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  properties.driverVersion = driver_branch() << 22;
  std::snprintf(properties.deviceName, sizeof properties.deviceName, "%s", gpu.name.c_str());
}

void pose(const Device& gpu, VkBaseOutStructure* extension) {
  if (extension->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES) {
    auto* id = reinterpret_cast<VkPhysicalDeviceIDProperties*>(extension);
    std::memcpy(id->deviceUUID, gpu.uuid_bytes().data(), VK_UUID_SIZE);
  } else if (extension->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
    auto* driver = reinterpret_cast<VkPhysicalDeviceDriverProperties*>(extension);
    driver->driverID = VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    std::snprintf(driver->driverName, sizeof driver->driverName, "NVIDIA");
    std::snprintf(driver->driverInfo, sizeof driver->driverInfo, "%s",
                  setting("driver")["version"].text().c_str());
  } else if (extension->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT) {
    auto* pci = reinterpret_cast<VkPhysicalDevicePCIBusInfoPropertiesEXT*>(extension);
    pci->pciDomain = gpu.card["pci"]["domain"].integer();
    pci->pciBus = gpu.card["pci"]["bus"].integer();
    pci->pciDevice = gpu.card["pci"]["device"].integer();
    pci->pciFunction = 0;
  }
}

void GetPhysicalDeviceProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) {
  NEXT(physical, vkGetPhysicalDeviceProperties)(physical, properties);
  if (const Device* gpu = gpu_of(physical)) pose(*gpu, *properties);
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* properties) {
  const Device* gpu = gpu_of(physical);
  enter("vkGetPhysicalDeviceProperties2", gpu);
  NEXT(physical, vkGetPhysicalDeviceProperties2)(physical, properties);
  if (!gpu) return;
  pose(*gpu, properties->properties);
  for (auto* link = static_cast<VkBaseOutStructure*>(properties->pNext); link; link = link->pNext)
    pose(*gpu, link);
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char* layer, u32* count,
                                            VkExtensionProperties* place) {
  const auto enumerate = NEXT(physical, vkEnumerateDeviceExtensionProperties);
  if (layer || !gpu_of(physical)) return enumerate(physical, layer, count, place);
  if (const VkResult planted = enter("vkEnumerateDeviceExtensionProperties", gpu_of(physical)))
    return planted;
  u32 own = 0;
  enumerate(physical, nullptr, &own, nullptr);
  std::vector<VkExtensionProperties> extensions(own);
  enumerate(physical, nullptr, &own, extensions.data());
  extensions.push_back({VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, VK_EXT_PCI_BUS_INFO_SPEC_VERSION});
  return give_list(extensions, count, place);
}

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                      const VkAllocationCallbacks* allocator, VkDevice* device) {
  const Device* gpu = gpu_of(physical);
  if (const VkResult planted = enter("vkCreateDevice", gpu)) return planted;
  const auto link =
      take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const auto create = reinterpret_cast<PFN_vkCreateDevice>(
      link.pfnNextGetInstanceProcAddr(record_of(physical).instance, "vkCreateDevice"));
  const VkResult result = create(physical, info, allocator, device);
  if (result == VK_SUCCESS)
    remember(*device, {nullptr, nullptr, *device, link.pfnNextGetDeviceProcAddr, gpu});
  return result;
}

void DestroyDevice(VkDevice device, const VkAllocationCallbacks* allocator) {
  enter("vkDestroyDevice", record_of(device).gpu);
  NEXT(device, vkDestroyDevice)(device, allocator);
}

bool has_room_for_fence(const Device& gpu) {
  const Setting limit = setting("vulkan")["maxFences"];
  if (!limit.present()) return true;
  u64 fences = 0;
  for (const ProcessState* process : live_processes()) fences += process->fences[gpu.index];
  return fences < limit.integer();
}

VkResult CreateFence(VkDevice device, const VkFenceCreateInfo* info, const VkAllocationCallbacks* allocator,
                     VkFence* fence) {
  const Device* gpu = record_of(device).gpu;
  if (const VkResult planted = enter("vkCreateFence", gpu)) return planted;
  const auto create = NEXT(device, vkCreateFence);
  if (!gpu) return create(device, info, allocator, fence);

  const std::lock_guard lock(mutex);
  std::atomic<u64>& held = this_process().fences[gpu->index];
  if (!has_room_for_fence(*gpu)) return VK_ERROR_OUT_OF_HOST_MEMORY;
  const bool needs_descriptor = setting("vulkan")["descriptorPerFence"].flag();
  const int descriptor = needs_descriptor ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
  if (needs_descriptor && descriptor < 0) return VK_ERROR_OUT_OF_HOST_MEMORY;
  const VkResult result = create(device, info, allocator, fence);
  if (result == VK_SUCCESS) {
    held++;
    fence_descriptors[*fence] = descriptor;
  } else if (needs_descriptor) {
    close(descriptor);
  }
  return result;
}

void DestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks* allocator) {
  const Device* gpu = record_of(device).gpu;
  enter("vkDestroyFence", gpu);
  const auto destroy = NEXT(device, vkDestroyFence);
  const std::lock_guard lock(mutex);
  destroy(device, fence, allocator);
  if (const auto counted = fence_descriptors.extract(fence)) {
    this_process().fences[gpu->index]--;
    if (counted.mapped() >= 0) close(counted.mapped());
  }
}

VkResult QueueSubmit(VkQueue queue, u32 count, const VkSubmitInfo* submits, VkFence fence) {
  if (const VkResult planted = enter("vkQueueSubmit", record_of(queue).gpu)) return planted;
  return NEXT(queue, vkQueueSubmit)(queue, count, submits, fence);
}

VkResult WaitForFences(VkDevice device, u32 count, const VkFence* fences, VkBool32 for_all, u64 timeout_ns) {
  // A device that is lost has stopped working, so lavapipe must have stopped too.
  const VkResult result = NEXT(device, vkWaitForFences)(device, count, fences, for_all, timeout_ns);
  if (const VkResult planted = enter("vkWaitForFences", record_of(device).gpu)) return planted;
  if (mapped_picture && picture_fault("wrong-pixel", "vulkan", record_of(device).gpu))
    *static_cast<u8*>(mapped_picture) ^= 1;
  mapped_picture = nullptr;
  return result;
}

VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize bytes,
                   VkMemoryMapFlags flags, void** mapped) {
  if (const VkResult planted = enter("vkMapMemory", record_of(device).gpu)) return planted;
  const VkResult result = NEXT(device, vkMapMemory)(device, memory, offset, bytes, flags, mapped);
  if (result == VK_SUCCESS) mapped_picture = *mapped;
  return result;
}

void CmdDraw(VkCommandBuffer commands, u32 vertices, u32 instances, u32 first_vertex, u32 first_instance) {
  const Device* gpu = record_of(commands).gpu;
  enter("vkCmdDraw", gpu);
  // So that `afterKernel` can plant a fault at the read-back, which spares the fence probe.
  if (gpu) note_kernel_finished(gpu->gpu, "draw");
  if (!picture_fault("nothing-drawn", "vulkan", gpu))
    NEXT(commands, vkCmdDraw)(commands, vertices, instances, first_vertex, first_instance);
}

// The inner cast proves that the function has Vulkan's prototype.
#define OFFER(function)                       \
  if (std::strcmp(name, "vk" #function) == 0) \
  return reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##function>(function))

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  OFFER(GetDeviceProcAddr);
  OFFER(DestroyDevice);
  OFFER(CreateFence);
  OFFER(DestroyFence);
  OFFER(QueueSubmit);
  OFFER(WaitForFences);
  OFFER(MapMemory);
  OFFER(CmdDraw);
  return record_of(device).next(name);
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
  OFFER(GetInstanceProcAddr);
  OFFER(CreateInstance);
  OFFER(EnumeratePhysicalDevices);
  OFFER(GetPhysicalDeviceProperties);
  OFFER(GetPhysicalDeviceProperties2);
  OFFER(EnumerateDeviceExtensionProperties);
  OFFER(CreateDevice);
  return instance ? record_of(instance).next(name) : nullptr;
}

}  // namespace
}  // namespace sim::vulkan

extern "C" __attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* layer) {
  layer->loaderLayerInterfaceVersion = 2;
  layer->pfnGetInstanceProcAddr = sim::vulkan::GetInstanceProcAddr;
  layer->pfnGetDeviceProcAddr = sim::vulkan::GetDeviceProcAddr;
  layer->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
