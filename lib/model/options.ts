import type { CheckId } from './stages';

/** Each level includes the ones before it. */
export const LEVELS = ['passive', 'quick', 'standard', 'deep'] as const;
export type Level = (typeof LEVELS)[number];

export function reaches(level: Level, wanted: Level): boolean {
  return LEVELS.indexOf(level) >= LEVELS.indexOf(wanted);
}

/** A number of bytes, or text with a unit: `'512MiB'`, `'70 GB'`. GB is 10^9 and GiB 2^30. */
export type Size = number | string;

/** Editors offer the known ids. Any string compiles, such as a list with commas that a user has typed. */
type CheckName = CheckId | (string & {});

export interface Progress {
  /** What has just begun, in a few words: "testing memory". */
  message: string;
  /** A device's id, or null for the whole machine. */
  device: string | null;
  /** For a stage of known length: how long it will still take, and how long it takes in all. */
  time?: { leftMs: number; totalMs: number };
}

export interface DiagnoseOptions {
  /** Default `quick`. */
  level?: Level;
  /** `5`, `'cuda:5'`, `'0,2'`, a UUID or its prefix, a MIG UUID, a PCI address, or a list of them. */
  device?: string | number | readonly (string | number)[];
  minGpus?: number;
  /** Free memory on each GPU, proved by allocating it unless the GPU is occupied. */
  minMemory?: Size;
  /** The CUDA version that the driver must support, such as `'12.4'`. */
  minCuda?: string | number;
  /** The compute capability that each GPU must have, such as `'8.0'`. */
  minCapability?: string | number;
  /** Free space in /dev/shm. */
  minShm?: Size;
  /** Any this many usable GPUs will do, and `usable` lists just those. */
  pick?: number;
  /** Test occupied GPUs anyway, and allow more than 4,096 fences. */
  force?: boolean;
  /** The job renders, so Vulkan must draw on each GPU and share its memory with CUDA. */
  vulkan?: boolean;
  /** The job renders with headless OpenGL, so EGL must draw on each GPU. */
  egl?: boolean | undefined;
  /** How many fences the job needs (default 64). Implies `vulkan`. */
  fences?: number;
  /** An interpreter or environment whose GPU packages must work. They are tried. Default `'none'`. */
  python?: string;
  /**
   * What will run: a Node project or package, a Python or conda environment, an executable or a shared library.
   * Its binaries are read, and without `tryPrograms` none of its code is run. Default `'none'`.
   */
  program?: string | readonly string[];
  /** Loads each known package, and has it compute on each idle GPU. Where no program is named, those of `cwd` are tried. */
  tryPrograms?: boolean | undefined;
  /** The folder in which the job will start. Programs are looked for from there. */
  cwd?: string | undefined;
  /** Laid over this process's environment, for the job only. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Ids of the checks to run. Their prerequisites run too. */
  only?: CheckName | readonly CheckName[];
  /** Ids of the checks to leave out. */
  skip?: CheckName | readonly CheckName[];
  /** The limit for one driver call. Default 60 s for start-up and 15 s otherwise. */
  stepTimeoutMs?: number;
  /** The limit for the whole check. Past it the verdict is `unknown`, unless something has failed. */
  timeoutMs?: number;
  /** How long the deep level holds its load. Default 2 minutes. */
  durationMs?: number;
  /** `preflight` rejects on a warning too. The report is the same. */
  strict?: boolean;
  /** `preflight` rejects only on a failure with one of these blames or codes. The report is the same. */
  failOn?: string | readonly string[];
  /** Aborting stops the probes and rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** The options that a report was made with, checked and with defaults filled in. Null means not given. */
export interface Settings {
  level: Level;
  device: string[] | null;
  minGpus: number | null;
  minMemoryBytes: number | null;
  minCuda: string | null;
  minCapability: string | null;
  minShmBytes: number | null;
  pick: number | null;
  force: boolean;
  vulkan: boolean;
  /** Absent when it was not given. */
  egl?: boolean;
  fences: number;
  /** A path or command, or `none`. */
  python: string | null;
  /** Empty for `none`. Absent when it was not given. */
  program?: string[];
  /** Absent when it was not given. */
  tryPrograms?: boolean;
  only: string[] | null;
  skip: string[];
  stepTimeoutMs: number | null;
  timeoutMs: number | null;
  durationMs: number;
}
