// Which problems follow from which.
import type { ProblemCode } from './catalogue';

type Codes = readonly ProblemCode[];

export const GPU_DOWN: Codes = [
  'ecc-uncorrectable',
  'gpu-fell-off-bus',
  'nvlink-error',
  'gsp-failure',
  'gpu-hardware-fault',
];
const NO_DRIVER: Codes = [
  'driver-library-mismatch',
  'driver-not-loaded',
  'gpu-claimed-by-other-driver',
  'driver-library-missing',
  'stub-library',
];
const NO_CUDA: Codes = [
  ...GPU_DOWN,
  ...NO_DRIVER,
  'reset-required',
  'driver-too-old',
  'compat-driver-conflict',
  'cuda-init-unknown',
  'fabric-not-ready',
  'cuda-os-call-failed',
  'container-lost-gpu',
  'container-runtime-missing',
  'device-permission',
  'device-not-licensed',
  'mps-unavailable',
  'device-busy',
  'fork-after-cuda-init',
];
const WRONG_BUILD: Codes = [
  'no-kernel-image',
  'unsupported-ptx',
  'jit-unavailable',
  'cuda-library-missing',
  'cpu-only-build',
  'library-shadowed',
  'package-mismatch',
  'toolkit-mismatch',
  'gpu-lacks-feature',
];
const GPU_FULL: Codes = ['gpu-oom', 'gpu-oom-fragmentation', 'gpu-oom-other-process'];
const ASSERTS: Codes = ['device-assert-index', 'device-assert-value'];
/** CUDA reports these at a later call than the one that launched the kernel. */
export const ASYNCHRONOUS: Codes = [
  ...ASSERTS,
  'illegal-memory-access',
  'misaligned-address',
  'kernel-fault',
];
const CUDA_FAILED: Codes = [
  ...NO_CUDA,
  ...WRONG_BUILD,
  ...GPU_FULL,
  ...ASYNCHRONOUS,
  'no-device',
  'invalid-device-ordinal',
  'kernel-timeout',
  'graph-capture-failed',
  'invalid-launch-configuration',
];
const RANK_DIED: Codes = [
  ...CUDA_FAILED,
  'cublas-cudnn-failure',
  'shm-exhausted',
  'nccl-duplicate-gpu',
  'tensor-device-mismatch',
  'kernel-build-failed',
  'memlock-limit',
  'gpu-library-crashed',
  'node-failure',
];
/** What an answer from nvidia-smi shows to be over. */
export const DRIVER_DOWN: Codes = [...NO_DRIVER, 'no-device', 'fabric-not-ready'];

interface Causes {
  /** Wherever they stand: ranks interleave, output is buffered, and people paste the kernel log last. */
  anywhere?: Codes;
  /** Wherever they stand, if the log names them plainly. Slurm tells of an OOM kill only as the job ends. */
  named?: Codes;
  /** Only when they come first. */
  earlier?: Codes;
}

const GPU_FAULT: Causes = { earlier: GPU_DOWN.filter((code) => code !== 'gpu-hardware-fault') };
const KERNEL_FAULT: Causes = {
  anywhere: GPU_DOWN,
  earlier: [...ASYNCHRONOUS, ...GPU_FULL, ...WRONG_BUILD, 'kernel-timeout', 'physx-buffer-overflow'],
};

export const CAUSES: Partial<Record<ProblemCode, Causes>> = {
  'ecc-uncorrectable': GPU_FAULT,
  'gpu-fell-off-bus': GPU_FAULT,
  'nvlink-error': GPU_FAULT,
  'gsp-failure': GPU_FAULT,
  // The catch-all gives way to any fault that has a name.
  'gpu-hardware-fault': { anywhere: GPU_DOWN },
  'reset-required': { anywhere: [...GPU_DOWN, 'kernel-timeout'] },

  'driver-not-loaded': {
    anywhere: [...GPU_DOWN, 'driver-library-mismatch', 'gpu-claimed-by-other-driver', 'stub-library'],
  },
  'driver-too-old': { anywhere: NO_DRIVER },
  'compat-driver-conflict': { anywhere: ['driver-library-mismatch'] },
  'cuda-init-unknown': { anywhere: [...GPU_DOWN, ...NO_DRIVER, 'container-lost-gpu', 'interop-failed'] },
  'container-lost-gpu': { anywhere: GPU_DOWN },
  'device-busy': { anywhere: [...GPU_DOWN, 'reset-required'] },
  'no-device': { anywhere: [...NO_CUDA, 'cpu-only-build', 'cuda-library-missing'] },
  'invalid-device-ordinal': { anywhere: ['interop-failed'], earlier: [...NO_CUDA, 'no-device'] },
  'cuda-library-missing': { anywhere: ['driver-library-missing'] },

  'cpu-fallback': { anywhere: [...NO_CUDA, ...WRONG_BUILD, 'no-device'] },
  'kernel-build-failed': { anywhere: [...NO_DRIVER, ...WRONG_BUILD, ...GPU_FULL], earlier: ['host-oom'] },
  'graph-capture-failed': { anywhere: [...GPU_DOWN, ...GPU_FULL, ...ASYNCHRONOUS] },
  'gpu-library-crashed': { anywhere: GPU_DOWN, earlier: [...CUDA_FAILED, 'shm-exhausted', 'memlock-limit'] },
  'requirement-unmet': { anywhere: NO_CUDA },

  'gpu-oom': { anywhere: GPU_FULL },
  'illegal-memory-access': { ...KERNEL_FAULT, anywhere: [...GPU_DOWN, ...ASSERTS] },
  'misaligned-address': KERNEL_FAULT,
  'kernel-fault': {
    ...KERNEL_FAULT,
    anywhere: [...GPU_DOWN, ...ASSERTS, 'illegal-memory-access', 'misaligned-address', 'kernel-timeout'],
  },
  'kernel-timeout': { anywhere: GPU_DOWN, earlier: ['xid-app-fault'] },
  'xid-app-fault': {
    anywhere: [...GPU_DOWN, ...ASYNCHRONOUS],
    earlier: ['kernel-timeout', 'vulkan-device-lost'],
  },
  'cublas-cudnn-failure': { anywhere: CUDA_FAILED },
  'driver-call-failed': {
    anywhere: [
      ...RANK_DIED,
      'physx-buffer-overflow',
      'physx-cuda-init-failed',
      'interop-failed',
      'xid-app-fault',
    ],
    earlier: ['nccl-timeout', 'nccl-network'],
  },

  'nccl-timeout': {
    anywhere: RANK_DIED,
    named: ['host-oom'],
    earlier: ['nccl-network', 'host-oom', 'driver-call-failed', 'xid-app-fault'],
  },
  'nccl-network': {
    anywhere: RANK_DIED,
    named: ['host-oom'],
    earlier: ['nccl-timeout', 'host-oom', 'driver-call-failed'],
  },

  'vulkan-no-driver': { anywhere: ['driver-library-mismatch', 'driver-not-loaded'] },
  'vulkan-device-setup-failed': {
    anywhere: [...GPU_DOWN, ...NO_DRIVER, 'vulkan-no-driver', 'driver-too-old'],
  },
  'vulkan-device-lost': {
    anywhere: GPU_DOWN,
    earlier: [...GPU_FULL, ...ASYNCHRONOUS, 'kernel-timeout', 'xid-app-fault', 'physx-buffer-overflow'],
  },
  'interop-failed': {
    anywhere: [...GPU_DOWN, ...NO_DRIVER, ...GPU_FULL, 'vulkan-no-driver'],
    earlier: [...ASYNCHRONOUS, 'vulkan-device-lost'],
  },
  'egl-init-failed': { anywhere: ['driver-library-mismatch', 'driver-not-loaded'] },
  'physx-cuda-init-failed': {
    earlier: [...NO_CUDA, ...GPU_FULL, ...ASYNCHRONOUS, 'no-device', 'vulkan-no-driver'],
  },
};
