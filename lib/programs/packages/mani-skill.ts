import type { KnownPackage } from '../known-packages';

export default {
  name: 'mani-skill',
  kind: 'python',
  matches: /^mani-skill(2|-nightly)?$/,
  // Through SAPIEN.
  renders: () => ['draw', 'interop'],
  bringsVulkanLoader: true,
} satisfies KnownPackage;
