import type { Level } from '../model/options';
import type { Speeds, Verdict } from '../model/report';

export interface CompareOptions {
  /** The nodes that should have sent a report: names, or Slurm host lists such as `gpu[01-16,20]`. */
  expect?: string | readonly string[];
}

/**
 * The memory test's rate is left out: it is timed by the host, so it varies with the host's load. `loadGops` is the
 * throughput that a GPU sustained under the deep level's load.
 */
export type ComparedSpeed = Exclude<keyof Speeds, 'memoryTestGBps'> | 'loadGops';

export type OutlierField =
  | 'verdict'
  | 'gpuModel'
  | 'gpuCount'
  | 'faultyGpus'
  | 'driver'
  | 'libcuda'
  | 'kernel'
  | 'vbios'
  | 'ecc'
  | 'link'
  | 'finding'
  | 'powerLimitW'
  | 'activeNvlinks'
  | 'remappedRows'
  | 'activeRdmaPorts'
  | 'portErrors'
  | 'correctedEccErrors'
  | 'nvlinkCrcErrors'
  | 'nvlinkReplays'
  | 'nvlinkRecoveries'
  | 'pcieReplays'
  | 'idleTemperatureC'
  | 'lockedMemory'
  | 'iommu'
  | 'failedJobs'
  | 'package'
  | 'container'
  | 'libraryPath'
  | ComparedSpeed;

/** One way in which a node, or one of its GPUs, differs from its peers. */
export interface Outlier {
  host: string;
  /** A device's id, or null for the whole node. */
  device: string | null;
  /** Later releases may add fields. */
  field: OutlierField;
  value: string | number;
  /** What its peers have. With two reports, what the other one has. */
  usual: string | number;
  /** The `source` of its entry in `nodes`, which tells two reports of one host apart. */
  source: string;
  /** For the field `finding`, whose `value` is the finding's code, and for `failedJobs`. */
  summary?: string;
  /** Which counter, package or path, for the fields `portErrors`, `package` and `libraryPath`. */
  name?: string;
  /** The ports concerned, such as `mlx5_4:1`, for the fields `portErrors` and `activeRdmaPorts`. */
  ports?: string[];
}

/** One report that was read. */
export interface ComparedNode {
  host: string;
  /** Its file, followed by `#2`, `#3` for the later reports in one file. */
  source: string;
  verdict: Verdict;
  summary: string;
  level: Level;
  startedAt: string;
  /** The names of its GPUs, joined by ` + ` where they differ. Null when none is known. */
  gpuModel: string | null;
  gpuCount: number;
  driver: string | null;
}

export interface Unreadable {
  source: string;
  reason: string;
}

export interface Comparison {
  schemaVersion: 1;
  outliers: Outlier[];
  /** The expected nodes that sent no report. */
  missing: string[];
  unreadable: Unreadable[];
  /** Of two reports, the first is the one that the other was compared with. */
  nodes: ComparedNode[];
  /** What to do about each report that is odd or not ready. */
  nextSteps: { host: string; source: string; steps: string[] }[];
  /** The hosts to keep jobs off: those that are missing, not ready, or worse than their peers. */
  exclude: string[];
}
