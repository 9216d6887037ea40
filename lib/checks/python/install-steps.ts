// The commands that replace a Python package with a build that fits, keeping its version wherever that is possible.
import { step, type FixStep } from '../../problems/steps';
import { prefixOf } from '../../host/python/installer';
import type { PythonInstall } from '../../model/facts/python';
import type { Machine } from '../../model/machine';
import { fittingMajor, fittingTorchIndex, type Build, type Target } from './wheels';

interface Replacement {
  pipArguments: string[];
  condaSpecs: string[];
  changesTorchVersion?: boolean;
}

/** `2.7.1` of `2.7.1+cu126`. Undefined for a nightly or a vendor's build, which no index has. */
function publishedVersion(version: string | undefined): string | undefined {
  return /^\d+\.\d+(\.\d+)?(?=\+|$)/.exec(version ?? '')?.[0];
}

function torchReplacement(build: Build, target: Target, { packages }: PythonInstall): Replacement | null {
  const version = publishedVersion(build.version);
  const sameVersionIndex = version && fittingTorchIndex(target, version.split('.', 2).join('.'));
  const index = sameVersionIndex ?? fittingTorchIndex(target);
  if (!index) return null;
  const pinned = (name: string, installed: string | undefined) =>
    sameVersionIndex && installed ? `${name}==${installed}` : name;
  // These are built against one torch, and must be replaced with it.
  const companions = ['torchvision', 'torchaudio'].filter((name) => name in packages);
  return {
    pipArguments: [
      '--force-reinstall',
      pinned('torch', version),
      ...companions.map((name) => pinned(name, publishedVersion(packages[name]))),
      '--index-url',
      `https://download.pytorch.org/whl/${index}`,
    ],
    condaSpecs: [`pytorch=${sameVersionIndex ? version : '*'}=*cuda*`, `cuda-version=${index.slice(2, 4)}`],
    changesTorchVersion: !sameVersionIndex,
  };
}

function replacementOf(build: Build, target: Target, install: PythonInstall): Replacement | null {
  if (build.name === 'torch') return torchReplacement(build, target, install);
  const major = fittingMajor(target, build.name === 'jax' ? [13, 12] : [13, 12, 11]);
  if (major === null) return null;
  const cuda = `cuda-version=${major}`;
  if (build.name === 'jax')
    return { pipArguments: [`jax[cuda${major}]`], condaSpecs: ['jaxlib=*=*cuda*', cuda] };
  if (build.name === 'cupy') return { pipArguments: [`cupy-cuda${major}x`], condaSpecs: ['cupy', cuda] };
  const runtime = major >= 13 ? `nvidia-cuda-runtime==${major}.*` : `nvidia-cuda-runtime-cu${major}`;
  return { pipArguments: [runtime], condaSpecs: ['cuda-cudart', cuda] };
}

export function installSteps(
  machine: Machine,
  install: PythonInstall,
  build: Build,
  target: Target,
): FixStep[] {
  const { name, version, distributions: packages } = build;
  if (machine.facts.host.place.jetson) return [step('install-jetpack-build', { name })];
  const replacement = replacementOf(build, target, install);
  if (!replacement) return [step('build-from-source', { name })];
  const { pipArguments, condaSpecs, changesTorchVersion } = replacement;
  const python = install.executable;
  return [
    ...(changesTorchVersion ? [step('plan-torch-version-change', { version })] : []),
    ...(packages.length > 0 ? [step('uninstall-python-build', { python, packages })] : []),
    step('install-python-build', { python, prefix: prefixOf(python), pipArguments, condaSpecs }),
  ];
}
