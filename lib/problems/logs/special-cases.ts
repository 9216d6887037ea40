// Where the platform, the simulator or the GPU's model knows better than a problem's usual steps.
import type { ProblemCode } from '../catalogue';
import { nameOfStep, type FixStep, type StepName } from '../steps';
import type { Incident } from './incidents';
import type { MachineClue } from './rule';

interface SpecialCase {
  /** The log must show all of these. */
  given: readonly MachineClue[];
  /** Any problem, if left out. */
  codes?: readonly ProblemCode[];
  /** Must match the line of the error. */
  message?: RegExp;
  note?: string;
  first?: readonly FixStep[];
  last?: readonly FixStep[];
  /** The usual steps that would be useless or harmful here. */
  without?: readonly StepName[] | 'all';
}

const GPU_NOT_REACHED: readonly ProblemCode[] = [
  'no-device',
  'driver-not-loaded',
  'driver-library-missing',
  'container-runtime-missing',
  'cpu-fallback',
];

const SPECIAL_CASES: readonly SpecialCase[] = [
  {
    given: ['macos'],
    codes: [...GPU_NOT_REACHED, 'cpu-only-build', 'cuda-library-missing'],
    note: 'The log comes from a Mac, and there is no CUDA for macOS.',
    first: ['use-apple-gpu', 'use-gpu-machine'],
    without: 'all',
  },
  {
    given: ['jetson'],
    codes: [
      'cpu-only-build',
      'cpu-fallback',
      'no-device',
      'no-kernel-image',
      'unsupported-ptx',
      'driver-too-old',
      'compat-driver-conflict',
      'cuda-library-missing',
      'cublas-cudnn-failure',
      'unrecognised-gpu-error',
    ],
    note: 'The log comes from a Jetson, where builds for other Arm machines or other JetPack releases often fail.',
    first: ['use-jetpack-build'],
    without: ['install-cuda-build', 'install-build-for-driver', 'show-driver-cuda'],
  },
  // A Jetson's driver is part of its system image, and a desktop driver breaks it.
  {
    given: ['jetson'],
    without: [
      'upgrade-driver',
      'try-another-driver',
      'load-module',
      'show-module-builds',
      'show-secure-boot',
      'reload-uvm',
      'create-uvm-file',
    ],
  },
  {
    given: ['lxc'],
    codes: [...GPU_NOT_REACHED, 'cuda-init-unknown', 'container-lost-gpu', 'device-permission'],
    first: ['pass-devices-to-lxc'],
    without: ['install-driver', 'allow-container-cgroups'],
  },
  {
    given: ['lxc'],
    codes: ['driver-library-mismatch', 'driver-library-missing'],
    first: ['match-driver-in-lxc'],
  },
  {
    given: ['wsl'],
    codes: ['driver-not-loaded', 'driver-library-missing', 'no-device'],
    last: ['update-wsl'],
  },
  {
    given: ['physx'],
    codes: ['illegal-memory-access', 'kernel-fault'],
    note: "This is a PhysX job, and a scene that outgrows PhysX's GPU buffers can end in this error.",
    first: ['raise-physx-buffers', 'simplify-physx-scene'],
  },
  {
    given: ['omniverse', 'gpu-without-rt-cores'],
    codes: ['vulkan-device-lost', 'vulkan-device-setup-failed', 'gpu-lacks-feature'],
    note: "The log shows a GPU without RT cores, which Isaac Sim's renderer does not support.",
    first: ['use-gpu-with-rt-cores'],
  },
  { given: ['gpu-before-turing'], codes: ['no-kernel-image'], first: ['use-build-for-old-gpu'] },
  {
    given: ['gpu-before-turing'],
    codes: ['cublas-cudnn-failure'],
    message: /cudnn/i,
    first: ['use-older-cudnn'],
  },
  {
    given: [],
    codes: ['cublas-cudnn-failure'],
    message: /CUDNN_STATUS_(?:EXECUTION_FAILED|ARCH_MISMATCH)/,
    last: ['use-older-cudnn'],
  },
  {
    given: ['blackwell-gpu'],
    codes: ['no-kernel-image', 'cublas-cudnn-failure'],
    first: ['use-build-for-blackwell'],
  },
  {
    given: ['blackwell-gpu'],
    codes: ['gpu-hardware-fault', 'no-device'],
    message: /RmInitAdapter|No devices were found/,
    first: ['use-open-module-for-blackwell'],
  },
];

/** The steps for this incident, in place of its usual ones, and the evidence that says why they differ. */
export function withSpecialCases(
  { lead, meaning }: Incident,
  usualSteps: readonly FixStep[],
): { steps: FixStep[]; notes: string[] } {
  const cases = SPECIAL_CASES.filter(
    ({ given, codes, message }) =>
      (codes?.includes(meaning.code) ?? true) &&
      (message?.test(lead.passage.line) ?? true) &&
      given.every((clue) => lead.clue(clue)),
  );
  const isKept = (given: FixStep) =>
    !cases.some(({ without }) => without === 'all' || without?.includes(nameOfStep(given)));
  return {
    steps: [
      ...cases.flatMap(({ first = [] }) => first),
      ...usualSteps.filter(isKept),
      ...cases.flatMap(({ last = [] }) => last),
    ],
    notes: cases.flatMap(({ note }) => note ?? []),
  };
}
