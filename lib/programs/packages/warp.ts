import type { KnownPackage } from '../known-packages';

export default {
  name: 'warp-lang',
  kind: 'python',
  module: 'warp',
} satisfies KnownPackage;
