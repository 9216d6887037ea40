import type { KnownPackage } from '../known-packages';

export default {
  name: 'genesis',
  kind: 'python',
  matches: /^genesis-world$/,
  renders: ({ PYOPENGL_PLATFORM = 'egl' }) => (PYOPENGL_PLATFORM === 'egl' ? ['egl'] : []),
  deviceSetting: 'EGL_DEVICE_ID',
} satisfies KnownPackage;
