// Passes a timeline semaphore from Vulkan to CUDA and back, as SAPIEN does for each frame. Mesa cannot export
// one, so this runs only on real GPUs. Usage: semaphores VULKAN_INDEX CUDA_INDEX.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan_core.h>

enum { kNotExportable = 77, kCudaTimelineDescriptor = 9, kCudaNotReady = 600 };

// CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC, and the parameters of a wait or a signal, which begin alike.
typedef struct {
  int type, padding, descriptor, rest[21];
} CudaHandle;
typedef struct {
  uint64_t value, rest[17];
} CudaParameters;

#define EXPECT(wanted, name, result)                                            \
  do {                                                                          \
    const int code = result;                                                    \
    if (code != wanted) return fprintf(stderr, name " returned %d\n", code), 1; \
  } while (0)
#define CUDA(name, parameters) ((int(*) parameters)dlsym(cuda, #name))
#define CALL_CUDA(name, parameters, ...) EXPECT(0, #name, CUDA(name, parameters)(__VA_ARGS__))
#define VULKAN(name) ((PFN_##name)find(instance, #name))
#define CALL_VULKAN(name, ...) EXPECT(0, #name, VULKAN(name)(__VA_ARGS__))

int main(int count, char** arguments) {
  if (count != 3) return fprintf(stderr, "Give a Vulkan and a CUDA device's number.\n"), 2;
  void *vulkan = dlopen("libvulkan.so.1", RTLD_LAZY), *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
  if (!vulkan || !cuda) return fprintf(stderr, "%s\n", dlerror()), 1;
  const PFN_vkGetInstanceProcAddr find = (PFN_vkGetInstanceProcAddr)dlsym(vulkan, "vkGetInstanceProcAddr");

  VkInstance instance = NULL;
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  CALL_VULKAN(vkCreateInstance, &instance_info, NULL, &instance);
  VkPhysicalDevice physical[64];
  uint32_t physical_count = 64;
  CALL_VULKAN(vkEnumeratePhysicalDevices, instance, &physical_count, physical);
  const uint32_t index = atoi(arguments[1]);
  if (index >= physical_count) return fprintf(stderr, "There is no Vulkan device %u.\n", index), 2;

  const float priority = 0;
  const char* extension = VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkPhysicalDeviceTimelineSemaphoreFeatures features = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, .timelineSemaphore = VK_TRUE};
  const VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                          .pNext = &features,
                                          .queueCreateInfoCount = 1,
                                          .pQueueCreateInfos = &queue,
                                          .enabledExtensionCount = 1,
                                          .ppEnabledExtensionNames = &extension};
  VkDevice device;
  const VkResult created = VULKAN(vkCreateDevice)(physical[index], &device_info, NULL, &device);
  if (created == VK_ERROR_EXTENSION_NOT_PRESENT) return kNotExportable;
  EXPECT(0, "vkCreateDevice", created);

  const VkExportSemaphoreCreateInfo exported = {
      .sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
      .handleTypes = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
  const VkSemaphoreTypeCreateInfo timeline = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                              .pNext = &exported,
                                              .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore_info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                                .pNext = &timeline};
  VkSemaphore semaphore;
  CALL_VULKAN(vkCreateSemaphore, device, &semaphore_info, NULL, &semaphore);
  const VkSemaphoreGetFdInfoKHR wanted = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR,
                                          .semaphore = semaphore,
                                          .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
  CudaHandle handle = {.type = kCudaTimelineDescriptor};
  CALL_VULKAN(vkGetSemaphoreFdKHR, device, &wanted, &handle.descriptor);

  int cuda_device;
  void *context, *imported;
  CALL_CUDA(cuInit, (unsigned), 0);
  CALL_CUDA(cuDeviceGet, (int*, int), &cuda_device, atoi(arguments[2]));
  CALL_CUDA(cuDevicePrimaryCtxRetain, (void**, int), &context, cuda_device);
  CALL_CUDA(cuCtxSetCurrent, (void*), context);
  CALL_CUDA(cuImportExternalSemaphore, (void**, const CudaHandle*), &imported, &handle);

  // CUDA's stream waits for 1, which only Vulkan can give it, and then answers with 2.
  const CudaParameters question = {.value = 1}, answer = {.value = 2};
  CALL_CUDA(cuWaitExternalSemaphoresAsync, (void**, const CudaParameters*, unsigned, void*), &imported,
            &question, 1, NULL);
  CALL_CUDA(cuSignalExternalSemaphoresAsync, (void**, const CudaParameters*, unsigned, void*), &imported,
            &answer, 1, NULL);
  const int before_signal = CUDA(cuStreamQuery, (void*))(NULL);
  const VkSemaphoreSignalInfo signal = {
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = semaphore, .value = question.value};
  CALL_VULKAN(vkSignalSemaphore, device, &signal);
  const VkSemaphoreWaitInfo wait = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                    .semaphoreCount = 1,
                                    .pSemaphores = &semaphore,
                                    .pValues = &answer.value};
  const uint64_t ten_seconds_in_ns = 10000000000;
  CALL_VULKAN(vkWaitSemaphores, device, &wait, ten_seconds_in_ns);
  EXPECT(kCudaNotReady, "before Vulkan's signal, cuStreamQuery", before_signal);
  return 0;
}
