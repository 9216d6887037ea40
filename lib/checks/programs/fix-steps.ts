// How to get the right build of each known package, or the libraries that it lacks, with the user's own tool.
import { join } from 'node:path';
import { step, type FixStep } from '../../problems/steps';
import { prefixOf } from '../../host/python/installer';
import type { PythonInstall } from '../../model/facts/python';
import { majorVersionOf, toolkitStemOf } from '../../programs/nvidia-libraries';
import { installSteps } from '../python/install-steps';
import { buildsIn } from '../python/predictions';
import { entryOf, type Subject } from './subject';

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
  { install, inspected }: Subject,
  libraries: string[],
  cudaMajor: number | null,
): FixStep[] {
  if (cudaMajor === null) return ['install-missing-library'];
  if (install) {
    const packages = libraries.map((library) => packagesFor(library, cudaMajor));
    const wheels = [...new Set(packages.map(({ wheel }) => wheel))];
    const condaSpecs = [...new Set(packages.map(({ conda }) => conda)), `cuda-version=${cudaMajor}`];
    const python = install.executable;
    return [
      step('add-python-libraries', { python, prefix: prefixOf(python), wheels, condaSpecs }),
      ...(entryOf(inspected)?.finds?.includes('wheels') ? [] : (['check-again-for-folder'] as const)),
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

/** Installs the same version again and leaves every other package alone. */
export function reinstallStep(
  { executable: python }: PythonInstall,
  name: string,
  version: string | null,
  pipOptions: string[] = [],
): FixStep {
  const release = version?.split('+')[0];
  return step('install-python-build', {
    python,
    prefix: prefixOf(python),
    pipArguments: ['--force-reinstall', '--no-deps', ...pipOptions, release ? `${name}==${release}` : name],
    condaSpecs: [`${name.replace(/-gpu$/, '')}=${release ?? '*'}=*cuda*`],
  });
}

/** For a package whose installed build has no CUDA in it. */
export function stepsToGetCuda({ install, inspected: { name, version, folder } }: Subject): FixStep[] {
  if (name === 'node-llama-cpp') return ['install-optional-packages', 'build-node-llama-cpp'];
  if (name === 'onnxruntime-node')
    return [step('download-onnxruntime-provider', { script: join(folder, 'script/install.js') })];
  if (name === '@tensorflow/tfjs-node-gpu') return ['download-tensorflow'];
  if (name === 'ffmpeg') return ['install-nvenc-build'];
  if (!install) return ['install-cuda-build'];
  if (name === 'llama-cpp-python')
    return ['enable-llama-cuda-build', reinstallStep(install, name, version, ['--no-cache-dir'])];
  return name === 'onnxruntime-gpu' ? [reinstallStep(install, name, version)] : ['install-cuda-build'];
}

/** For a build that does not fit the driver or the GPU. `otherwise` is what to say of a package without its own way. */
export function stepsToReplace(subject: Subject, otherwise: FixStep[]): FixStep[] {
  const { machine, target, install, inspected } = subject;
  if (inspected.name === 'node-llama-cpp') return ['build-node-llama-cpp'];
  if (install && inspected.name === 'llama-cpp-python') return stepsToGetCuda(subject);
  const build = install && buildsIn(install, target.arch).find(({ name }) => name === inspected.name);
  return build ? installSteps(machine, install, build, target) : otherwise;
}
