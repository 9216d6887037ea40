import type { KnownPackage } from '../known-packages';

export default {
  name: 'nccl',
  kind: 'python',
  matches: /^nvidia-nccl-cu\d+$/,
  overwritesItself: 'always',
  usesSharedMemory: true,
} satisfies KnownPackage;
