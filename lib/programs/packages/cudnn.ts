import type { KnownPackage } from '../known-packages';

export default {
  name: 'cudnn',
  kind: 'python',
  matches: /^nvidia-cudnn-cu\d+$/,
  // The files of cuDNN 8 and 9 have different names.
  overwritesItself: 'within-major',
} satisfies KnownPackage;
