// What the packages' install steps are made of. Each keeps the installed version wherever that is possible.
import type { InspectedPackage, ProgramFacts } from '../model/facts/programs';
import { step, type FixStep } from '../problems/steps';

/** What a build must fit. */
export interface Hardware {
  /** The driver's CUDA version, such as `12.2`. */
  driverCuda: string;
  /** Of the chosen GPUs, each as ten times the major version plus the minor one. */
  capabilities: number[];
  arch: string;
}

/** A package that is to be replaced, with all that surrounds it. */
export interface Installation {
  hardware: Hardware;
  program: ProgramFacts;
  inspected: InspectedPackage;
}

export function majorOf(version: string): number {
  return parseInt(version, 10);
}

/** `2.7.1` of `2.7.1+cu126`. Undefined for a nightly or a vendor's build, which no index has. */
export function publishedVersion(version: string | null | undefined): string | undefined {
  return /^\d+\.\d+(\.\d+)?(\.post\d+)?(?=\+|$)/.exec(version ?? '')?.[0];
}

/** `2.5` of a published version. */
export function releaseOf(version: string | null): string | undefined {
  return publishedVersion(version)?.split('.', 2).join('.');
}

export function pinned(name: string, version: string | null | undefined): string {
  const published = publishedVersion(version);
  return published ? `${name}==${published}` : name;
}

/** The oldest capability that a major version of the toolkit can compile for. */
export function oldestCapability(cudaMajor: number): number {
  if (cudaMajor >= 13) return 75;
  return cudaMajor === 12 ? 50 : 35;
}

/** The first of `majors` that the driver and every GPU allow. */
export function fittingMajor({ driverCuda, capabilities }: Hardware, majors: number[]): number | undefined {
  return majors.find(
    (major) => major <= majorOf(driverCuda) && capabilities.every((each) => each >= oldestCapability(major)),
  );
}

export function distributionsLike({ python }: Pick<ProgramFacts, 'python'>, pattern: RegExp): string[] {
  return Object.keys(python?.packages ?? {}).filter((name) => pattern.test(name));
}

/** The CUDA major version in the names of distributions. With several side by side, the oldest is the likeliest to run. */
export function oldestCudaIn(names: string[]): string | undefined {
  return names.flatMap((name) => /cu(?:da)?(\d\d)/.exec(name)?.[1] ?? []).sort()[0];
}

/** The old build is uninstalled first, since pip's `--force-reinstall` would upgrade all that it depends on. */
export function stepsToSwap(
  { python, prefix }: ProgramFacts,
  { remove = [], pip = [], conda }: { remove?: string[]; pip?: string[]; conda: string[] },
): FixStep[] {
  const place = { python: python?.executable ?? '', prefix: prefix ?? '' };
  return [
    ...(remove.length > 0 ? [step('uninstall-python-build', { ...place, packages: remove })] : []),
    step('install-python-build', { ...place, pipArguments: pip, condaSpecs: conda }),
  ];
}

/** pip's arguments that install the same version again, and leave every other package alone. */
export function sameAgain(name: string, version: string | null | undefined): string[] {
  return ['--force-reinstall', '--no-deps', pinned(name, version)];
}

/** conda-forge's torch 2.5.1 calls itself 2.5.1.post303, after the number of its build. */
export function condaPinned(name: string, version: string | null | undefined): string {
  return `${name}=${publishedVersion(version)?.replace(/\.post\d+$/, '') ?? '*'}`;
}

export function condaCudaBuild(name: string, version: string | null | undefined): string {
  return `${condaPinned(name, version)}=*cuda*`;
}

/** For an executable. Null where it has not come from conda, where no CUDA fits, or where conda would change nothing. */
export function stepsToSwapInConda(
  { program, hardware, inspected }: Installation,
  name: string,
): FixStep[] | null {
  const major = fittingMajor(hardware, [13, 12, 11]);
  if (program.prefix === null || major === undefined) return null;
  if (inspected.builds.some(({ cudaMajor }) => cudaMajor !== null && cudaMajor <= major)) return null;
  return stepsToSwap(program, { conda: [condaCudaBuild(name, null), `cuda-version<${major + 1}`] });
}
