import type { KnownPackage } from '../known-packages';

export default {
  name: 'numba',
  kind: 'python',
} satisfies KnownPackage;
