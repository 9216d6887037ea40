import type { KnownPackage } from '../known-packages';

export default {
  name: 'robosuite',
  kind: 'python',
  // It sets MUJOCO_GL to egl itself. Without MUJOCO_EGL_DEVICE_ID, it takes CUDA_VISIBLE_DEVICES for EGL's numbers.
  renders: ({ MUJOCO_GL = '' }) => (['osmesa', 'glx'].includes(MUJOCO_GL) ? [] : ['egl']),
  deviceSetting: 'MUJOCO_EGL_DEVICE_ID',
} satisfies KnownPackage;
