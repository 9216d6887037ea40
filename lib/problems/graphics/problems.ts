import type { Problem } from '../problem';

/** Rendering and GPU physics. */
export const GRAPHICS_PROBLEMS = {
  'vulkan-no-driver': {
    title: 'Vulkan found no usable NVIDIA driver',
    blame: 'environment',
    meaning:
      "The Vulkan loader could not load NVIDIA's driver. Its manifest, its graphics libraries or a " +
      'library that they need is missing, which is the default in a container.',
    steps: ['check-vulkan', 'mount-all-driver-libraries', 'install-vulkan-loader', 'clear-vulkan-variables'],
    searchText: ['vk::createInstanceUnique: ErrorIncompatibleDriver', 'VK_ERROR_INCOMPATIBLE_DRIVER'],
  },
  'vulkan-device-setup-failed': {
    title: 'A Vulkan device could not be listed or created',
    blame: 'environment',
    meaning:
      'Vulkan started, but found no GPU with what the program needs. Often the NVIDIA graphics driver is ' +
      'only partly installed, or another device was chosen.',
    steps: ['check-vulkan', 'mount-all-driver-libraries', 'select-nvidia-vulkan'],
    searchText: ['ErrorInitializationFailed', 'ErrorExtensionNotPresent'],
  },
  'vulkan-device-lost': {
    title: 'The Vulkan device was lost',
    blame: 'undetermined',
    meaning:
      'The GPU faulted or hung while rendering. A shader bug, exhausted GPU memory, the driver and the ' +
      'hardware can each cause it.',
    steps: ['read-kernel-log', 'render-less', 'try-another-driver', 'test-standard'],
    searchText: ['ErrorDeviceLost', 'VK_ERROR_DEVICE_LOST'],
  },
  'vulkan-fence-exhausted': {
    title: 'Vulkan ran out of fences',
    blame: 'capacity',
    meaning:
      'Creating a fence failed with "out of host memory", which here does not mean RAM. The process ran ' +
      'out of file descriptors, or the driver ran out of the synchronisation objects that all processes on the ' +
      'GPU share.',
    steps: ['raise-descriptor-limit', 'use-fewer-fences', 'check-fences'],
    searchText: ['vk::Device::createFenceUnique: ErrorOutOfHostMemory'],
  },
  'egl-init-failed': {
    title: 'No NVIDIA EGL device could be opened',
    blame: 'environment',
    meaning:
      "Headless OpenGL needs NVIDIA's EGL library and its vendor file. Containers and compute-only driver " +
      'installs leave them out. The job must also ask for a device by its number in EGL, and not in CUDA.',
    steps: [
      'mount-all-driver-libraries',
      'find-egl-library',
      'check-egl-vendor-file',
      'use-other-gl-backend',
    ],
    searchText: ['Cannot initialize a EGL device display', 'EGL_NOT_INITIALIZED'],
  },
  'wrong-picture': {
    title: 'The GPU drew a wrong picture',
    blame: 'undetermined',
    meaning:
      'Every call succeeded, but a picture whose every pixel is known came back blank or wrong. The graphics ' +
      'driver and the hardware can each cause it.',
    steps: ['read-kernel-log', 'test-standard', 'try-another-driver'],
    searchText: [],
  },
  'interop-failed': {
    title: 'Vulkan and CUDA could not share memory',
    blame: 'environment',
    meaning:
      "A simulator draws with Vulkan and hands the picture's memory to CUDA. That fails when the two are on " +
      'different GPUs, since they number GPUs differently, or when their libraries come from different drivers.',
    steps: ['check-sharing', 'render-on-cuda-gpu', 'copy-pictures-through-host'],
    searchText: ['cudaImportExternalMemory failed', 'cudaExternalMemoryGetMappedBuffer'],
  },
  'physx-buffer-overflow': {
    title: 'A PhysX GPU buffer is too small for the scene',
    blame: 'capacity',
    meaning:
      'GPU PhysX sizes its buffers once, at the start. When one overflows it drops contacts, so that ' +
      'objects pass through each other, or it crashes later.',
    steps: ['raise-physx-capacity', 'simplify-physx-scene'],
    searchText: [
      'PhysX error: The application needs to increase PxgDynamicsMemoryConfig',
      'buffer overflow detected, please increase its size in the scene desc',
    ],
  },
  'physx-cuda-init-failed': {
    title: 'GPU PhysX could not get a CUDA context',
    blame: 'environment',
    meaning:
      'PhysX opens libcuda.so, while torch opens libcuda.so.1. If the first is missing, a stub or a stale ' +
      'copy, torch works and PhysX does not.',
    steps: ['show-loaded-libcuda', 'link-libcuda-name', 'drop-stubs-folder', 'choose-physx-gpu'],
    searchText: ['RuntimeError: CUDA failed', 'Failed to create a PhysX CUDA Context Manager'],
  },
} satisfies Record<string, Problem>;
