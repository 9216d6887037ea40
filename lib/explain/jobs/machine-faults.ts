// Which failures a machine can cause.
import type { ProblemCode } from '../../problems/catalogue';
import { GPU_DOWN } from '../../problems/causes';
import type { JobRecord } from './job';

const ONLY_A_MACHINE = new Set<string>([
  ...GPU_DOWN,
  'reset-required',
  'driver-library-mismatch',
  'driver-not-loaded',
  'fabric-not-ready',
  'container-lost-gpu',
  'node-failure',
] satisfies ProblemCode[]);

const MACHINE_OR_PROGRAM = new Set<string>([
  'illegal-memory-access',
  'kernel-fault',
  'kernel-timeout',
  'xid-app-fault',
  'cublas-cudnn-failure',
  'driver-call-failed',
  'gpu-library-crashed',
  'cuda-init-unknown',
  'no-device',
  'device-busy',
  'nccl-timeout',
  'nccl-network',
  'vulkan-device-lost',
  'physx-cuda-init-failed',
] satisfies ProblemCode[]);

/** A sound machine that does not suit the program. These can follow a driver or a model, and accuse no node. */
const MISFITS = new Set<string>([
  'driver-too-old',
  'no-kernel-image',
  'unsupported-ptx',
  'gpu-lacks-feature',
] satisfies ProblemCode[]);

export const failedOfMachine = ({ code, finding }: JobRecord): boolean =>
  code !== null && (ONLY_A_MACHINE.has(code) || finding?.blame === 'hardware');

export const mayHaveFailedOfMachine = (job: JobRecord): boolean =>
  failedOfMachine(job) || (MACHINE_OR_PROGRAM.has(job.code ?? '') && job.finding?.blame !== 'code');

export const didNotFit = ({ code }: JobRecord): boolean => MISFITS.has(code ?? '');
