import type { KnownPackage } from '../known-packages';

export default {
  name: 'ffmpeg',
  kind: 'executable',
  cpuName: 'ffmpeg',
  builds: [],
  cpuFile: '.',
  opens: ['nvenc'],
  install: ({ inspected }) => (inspected.withoutCuda ? ['install-nvenc-build'] : null),
} satisfies KnownPackage;
