import type { KnownPackage } from '../known-packages';

export default {
  name: 'mujoco',
  kind: 'python',
  renders: ({ MUJOCO_GL }) => (MUJOCO_GL?.trim().toLowerCase() === 'egl' ? ['egl'] : []),
  deviceSetting: 'MUJOCO_EGL_DEVICE_ID',
} satisfies KnownPackage;
