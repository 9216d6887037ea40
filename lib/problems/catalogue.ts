import { BUILD_PROBLEMS } from './programs/build-problems';
import { CHECKING_PROBLEMS } from './checking/problems';
import { DEVICE_PROBLEMS } from './devices/problems';
import { DRIVER_PROBLEMS } from './driver/problems';
import { GRAPHICS_PROBLEMS } from './graphics/problems';
import { HARDWARE_PROBLEMS } from './hardware/problems';
import { JOB_PROBLEMS } from './jobs/problems';
import { KERNEL_PROBLEMS } from './kernels/problems';
import { MEMORY_PROBLEMS } from './memory/problems';
import { NCCL_PROBLEMS } from './nccl/problems';
import { NETWORK_PROBLEMS } from './nccl/network-problems';
import { PACKAGE_PROBLEMS } from './programs/package-problems';
import type { Problem } from './problem';

export type { Problem };

const CATALOGUE = {
  ...DRIVER_PROBLEMS,
  ...DEVICE_PROBLEMS,
  ...BUILD_PROBLEMS,
  ...PACKAGE_PROBLEMS,
  ...MEMORY_PROBLEMS,
  ...KERNEL_PROBLEMS,
  ...JOB_PROBLEMS,
  ...HARDWARE_PROBLEMS,
  ...NCCL_PROBLEMS,
  ...NETWORK_PROBLEMS,
  ...GRAPHICS_PROBLEMS,
  ...CHECKING_PROBLEMS,
};

export type ProblemCode = keyof typeof CATALOGUE;

export const PROBLEMS: Record<ProblemCode, Problem> = CATALOGUE;
