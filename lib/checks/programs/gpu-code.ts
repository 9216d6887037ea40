// CUDA's compatibility rules, from the CUDA C++ Programming Guide and the release history in the PTX ISA.
import type { CodeModules, CodeTarget } from '../../model/facts/programs';
import { compareVersions } from '../../model/units';

export type CodeFit = 'machine-code' | 'ptx' | 'ptx-too-new' | 'none';

/** From CUDA 11 on, the PTX version is CUDA's with 4 taken off its major version, but for these. */
const IRREGULAR_PTX_VERSIONS: Record<string, string> = {
  '12.6': '8.5',
  '12.7': '8.6',
  '12.8': '8.7',
  '12.9': '8.8',
};

/** The newest PTX that a driver for this version of CUDA compiles. */
export function newestPtxOf(driverCuda: string): string {
  const [major = 0, minor = 0] = driverCuda.split('.').map(Number);
  return IRREGULAR_PTX_VERSIONS[driverCuda] ?? `${major - 4}.${minor}`;
}

function runsOn({ kind, capability, suffix }: CodeTarget, gpu: number): boolean {
  if (suffix === 'a') return capability === gpu;
  const isSameFamily = Math.floor(capability / 10) === Math.floor(gpu / 10);
  return capability <= gpu && (isSameFamily || (kind === 'ptx' && suffix === null));
}

/** Within one module, any one target that runs is enough. */
export function fitOf(targets: readonly CodeTarget[], gpu: number, driverCuda: string): CodeFit {
  const fitting = targets.filter((target) => runsOn(target, gpu));
  if (fitting.length === 0) return 'none';
  if (fitting.some(({ kind }) => kind === 'machine')) return 'machine-code';
  return fitting.some(({ version }) => compareVersions(version, newestPtxOf(driverCuda)) <= 0)
    ? 'ptx'
    : 'ptx-too-new';
}

/** Below this share of a binary's modules, those that run are strays, such as one that got the compiler's default target. */
const LEAST_SHARE = 1 / 8;

/** Some modules hold kernels for newer GPUs only, which a program leaves alone on others, so not all of them need run. */
export function fitOfModules(modules: readonly CodeModules[], gpu: number, driverCuda: string): CodeFit {
  const count = (among: readonly CodeModules[]) => among.reduce((sum, each) => sum + each.count, 0);
  const fitting = (fit: CodeFit) =>
    count(modules.filter(({ targets }) => fitOf(targets, gpu, driverCuda) === fit));
  const general = modules.filter(({ targets }) => targets.some(({ suffix }) => suffix === null));
  const least = Math.max(1, LEAST_SHARE * count(general));
  if (fitting('machine-code') >= least) return 'machine-code';
  if (fitting('machine-code') + fitting('ptx') >= least) return 'ptx';
  return fitting('ptx-too-new') >= least ? 'ptx-too-new' : 'none';
}

/** The least CUDA version of a driver that can run this code. Without machine code, it must know the PTX. */
export function minCudaOf(cudaMajor: number, targets: readonly CodeTarget[]): string {
  const [ptx] = targets.map(({ version }) => version).sort(compareVersions);
  const versions = Array.from({ length: 10 }, (_, minor) => `${cudaMajor}.${minor}`);
  const hasOnlyPtx = ptx !== undefined && targets.every(({ kind }) => kind === 'ptx');
  return (
    versions.find((cuda) => !hasOnlyPtx || compareVersions(ptx, newestPtxOf(cuda)) <= 0) ?? `${cudaMajor}.0`
  );
}

export function spellCapability(capability: number): string {
  return `${Math.floor(capability / 10)}.${capability % 10}`;
}

/** Such as "machine code for 8.6, 12.0a and PTX 9.1 for 7.5". */
export function describeTargets(targets: readonly CodeTarget[]): string {
  const list = (among: CodeTarget[]) =>
    [...new Set(among.map(({ capability, suffix }) => spellCapability(capability) + (suffix ?? '')))].join(
      ', ',
    );
  const machine = targets.filter(({ kind }) => kind === 'machine');
  const ptx = targets.filter(({ kind }) => kind === 'ptx');
  const versions = [...new Set(ptx.map(({ version }) => version))].join(' and ');
  return [
    machine.length > 0 && `machine code for ${list(machine)}`,
    ptx.length > 0 && `PTX ${versions} for ${list(ptx)}`,
  ]
    .filter(Boolean)
    .join(', and ');
}
