// How to get a build that fits, or the libraries that one lacks, with the user's own tool.
import { step, type FixStep } from '../../problems/steps';
import { majorOf } from '../../programs/install-steps';
import { majorVersionOf, toolkitStemOf } from '../../programs/nvidia-libraries';
import type { Subject } from './subject';

/** By library, its names at PyPI and conda-forge where they are not `nvidia-NAME` and `libNAME`. */
const PACKAGE_NAMES: Record<string, [wheel: string, conda: string]> = {
  cudart: ['nvidia-cuda-runtime', 'cuda-cudart'],
  cublaslt: ['nvidia-cublas', 'libcublas'],
  nvrtc: ['nvidia-cuda-nvrtc', 'cuda-nvrtc'],
  cupti: ['nvidia-cuda-cupti', 'cuda-cupti'],
  nvtoolsext: ['nvidia-nvtx', 'cuda-nvtx'],
  cudnn: ['nvidia-cudnn', 'cudnn'],
  nccl: ['nvidia-nccl', 'nccl'],
  cusparselt: ['nvidia-cusparselt', 'cusparselt'],
};
/** From CUDA 13 on, only these wheels keep the version of CUDA in their names. */
const RELEASED_APART = ['cudnn', 'nccl', 'cusparselt', 'nvshmem'];

function packagesFor(library: string, cudaMajor: number): { wheel: string; conda: string } {
  const stem = toolkitStemOf(library)?.toLowerCase() ?? '';
  const [wheel, conda] = PACKAGE_NAMES[stem] ?? [`nvidia-${stem}`, `lib${stem}`];
  const major = majorVersionOf(library);
  const hasSuffix = cudaMajor < 13 || RELEASED_APART.includes(stem);
  const pin = major !== null && (stem === 'cudnn' || !hasSuffix) ? `==${major}.*` : '';
  return {
    wheel: `${wheel}${hasSuffix ? `-cu${cudaMajor}` : ''}${pin}`,
    conda: stem === 'cudnn' && major ? `cudnn=${major}` : conda,
  };
}

export function stepsToAddLibraries(
  { program: { python, prefix }, entry }: Subject,
  libraries: string[],
  cudaMajor: number | null,
): FixStep[] {
  if (cudaMajor === null) return ['install-missing-library'];
  if (prefix !== null) {
    const packages = libraries.map((library) => packagesFor(library, cudaMajor));
    const wheels = [...new Set(packages.map(({ wheel }) => wheel))];
    const condaSpecs = [...new Set(packages.map(({ conda }) => conda)), `cuda-version=${cudaMajor}`];
    return [
      step('add-python-libraries', { python: python?.executable ?? '', prefix, wheels, condaSpecs }),
      ...(entry.finds?.includes('wheels') ? [] : (['check-again-for-folder'] as const)),
    ];
  }
  const cudnn = libraries.find((library) => toolkitStemOf(library) === 'cudnn');
  return [
    ...(libraries.some((library) => toolkitStemOf(library) !== 'cudnn')
      ? [step('install-toolkit-libraries', { major: cudaMajor })]
      : []),
    ...(cudnn ? [step('install-cudnn', { cudnn: majorVersionOf(cudnn) ?? '', major: cudaMajor })] : []),
  ];
}

/** By the problem that another build would end, what to say of a package that has no install steps of its own. */
const GENERAL_STEPS = {
  'cpu-only-build': () => ['install-cuda-build'],
  'no-kernel-image': () => ['install-build-for-gpu', 'rebuild-for-gpu'],
  'unsupported-ptx': () => ['install-build-for-gpu'],
  'driver-too-old': (driverCuda) => [step('install-build-for-cuda', { version: majorOf(driverCuda) })],
} satisfies Record<string, (driverCuda: string) => FixStep[]>;

export function needsOtherBuild(code: string): code is keyof typeof GENERAL_STEPS {
  return code in GENERAL_STEPS;
}

export function stepsToReplace(subject: Subject, code: keyof typeof GENERAL_STEPS): FixStep[] {
  const { machine, entry, inspected, hardware } = subject;
  const own =
    machine.facts.host.place.jetson && entry.kind === 'python'
      ? [step('install-jetpack-build', { name: inspected.name })]
      : entry.install?.(subject);
  const newerDriverHelps = code === 'driver-too-old' || code === 'unsupported-ptx';
  return [
    ...(own ?? GENERAL_STEPS[code](hardware.driverCuda)),
    ...(newerDriverHelps ? (['upgrade-driver'] as const) : []),
  ];
}
