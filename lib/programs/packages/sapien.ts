import type { KnownPackage } from '../known-packages';

export default {
  name: 'sapien',
  kind: 'python',
  // It finds the Vulkan device that has the CUDA device's PCI address.
  renders: () => ['draw', 'interop'],
  bringsVulkanLoader: true,
  // PhysX does so.
  opensUnversionedDriver: true,
} satisfies KnownPackage;
