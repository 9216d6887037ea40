import type { KnownPackage } from '../known-packages';

export default {
  name: 'habitat',
  kind: 'python',
  matches: /^habitat-sim$/,
  // It looks for the EGL device that has the CUDA number it is given.
  renders: () => ['egl'],
} satisfies KnownPackage;
