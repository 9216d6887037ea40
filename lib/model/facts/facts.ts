import type { Failure, Outcome } from '../outcome';
import type { CudaDevice, CudaLibrary, CudaProbes, CycleFacts, PeerCopyFacts } from './cuda';
import type { HostFacts } from './host';
import type { KernelLog } from './kernel-log';
import type { GpuProcess, NvmlDevice, NvmlHealth, NvmlSample, NvmlSystem, XidEvent } from './nvml';
import type { RenderingFacts } from './rendering';
import type { FenceFacts, VulkanDevice } from './vulkan';

/** The CUDA probes whose facts are kept under the probe's own name. */
export type SingleGpuProbe = Exclude<keyof CudaProbes, `cuda${string}` | 'compute' | `peer${string}`>;

/** What can be measured on one GPU through CUDA, by the name under which it is kept. */
export type Measurements = { [Name in SingleGpuProbe]: ReturnType<CudaProbes[Name]> } & Record<
  'sms' | 'tensor' | 'loadCompute',
  ReturnType<CudaProbes['compute']>
> &
  Record<'loadMemory', ReturnType<CudaProbes['memory']>> &
  Record<`route:${string}`, ReturnType<CudaProbes['peerRoute']>> &
  Record<`peer:${string}`, PeerCopyFacts | null>;
export type MeasurementName = keyof Measurements;
export type Measured = { [Name in MeasurementName]?: Outcome<Measurements[Name]> };

/** The life of one CUDA worker process. */
export interface Attempt {
  /**
   * `first` and `again` see every GPU that the user's environment shows. The others see only `visible`:
   * `own` is a worker planned for those GPUs, and `alone` a retry that shows which GPU is at fault.
   */
  role: 'first' | 'again' | 'own' | 'alone';
  visible: string[] | null;
  init: Outcome<{ devices: CudaDevice[] }>;
  /** By device id. */
  measured: Record<string, Measured>;
  /** The process was still there a while after it was killed. */
  lingered: boolean;
}

export interface CudaFacts {
  /** Null when the check ended before it was tried. */
  library: Outcome<CudaLibrary> | null;
  attempts: Attempt[];
  /** Present if the first `cuInit` hung where MPS is in use. Every later worker was then kept away from MPS. */
  avoidedMps?: true;
}

export interface TimedSample extends NvmlSample {
  elapsedMs: number;
}

export interface NvmlGpuFacts {
  index: number;
  device: Outcome<NvmlDevice>;
  health: Outcome<NvmlHealth> | null;
  /** Taken before any load of ours: one, or several over half a second when the first shows a slowdown. */
  samples: NvmlSample[];
  /** From the standard level on. */
  healthAfter: Outcome<NvmlHealth> | null;
  duringHostCopy: NvmlSample[];
  /** Taken while the standard level's kernels ran. */
  duringKernels: NvmlSample[];
  duringLoad: TimedSample[];
}

export interface NvmlFacts {
  system: Outcome<NvmlSystem> | null;
  gpus: NvmlGpuFacts[];
  /** Raised while the standard or deep level ran. Null when nothing could listen. */
  xids: XidEvent[] | null;
  /** The indices of the GPUs that let us listen for them. */
  listenedTo: number[];
  /** The requests that hung or crashed, and were tried again in a new process. `index` is null for NVML's start. */
  retries?: { index: number | null; first: Failure; lingered: boolean }[];
}

export interface VulkanFacts {
  instance: Outcome<{ devices: VulkanDevice[] }> | null;
  /** By device id. A hang or crash is tried a second time. */
  fences: Record<string, Outcome<FenceFacts>[]>;
  cycles: Record<string, Outcome<CycleFacts>[]>;
}

export interface ArrivedJob {
  /** Empty where its process could not be told from our own, or was not listed. */
  holders: GpuProcess[];
}

/** All that was measured. Plain data, from which the checks judge the machine. */
export interface Facts {
  startedAt: string;
  seed: number;
  system: { platform: string; arch: string; kernel: string; availableRamBytes: number };
  /** Null when CUDA_VISIBLE_DEVICES is unset, which is not the same as empty. */
  visibleDevices: string | null;
  /** The soft limit on open files that the user's job will have. */
  jobDescriptorLimit: number | null;
  /** Why no probe could run at all. */
  obstacle: { kind: 'platform' | 'addon' | 'limit' | 'killed'; reason: string } | null;
  cutShort: 'timeout' | 'interrupt' | null;
  /** Present if another check held the GPUs. `gaveUp` means that it still did when this one went on. */
  lockWait?: { waitedMs: number; gaveUp: boolean };
  /** By device id, the GPUs that are leased: to the job that this check belongs to, or to another. */
  leases?: Record<string, 'own' | 'other'>;
  /** The GPUs that other jobs have been given since the check, which a pick takes last. Default: those leased to others. */
  spokenFor?: string[];
  /** By device id, the jobs that arrived during the standard or deep level. */
  arrivedJobs?: Record<string, ArrivedJob>;
  /** Present if this process was stopped for a while during those levels, which spoils their timings. */
  suspended?: true;
  /** Present under `watch`: the latest time that NVML reported each Xid on each GPU. */
  heardXids?: (XidEvent & { ageSeconds: number })[];
  /** By the id of each check that it cost, the error that a collector threw. */
  collectorErrors?: Record<string, string>;
  host: HostFacts;
  cuda: CudaFacts;
  nvml: NvmlFacts;
  vulkan: VulkanFacts;
  /** Absent where the quick level did not get as far. */
  rendering?: RenderingFacts;
  /** What the kernel logged while the standard or deep level ran. */
  loggedDuringTest: KernelLog | null;
  /** The deep level's verified operations over time, by device id. */
  throughput: Record<string, { elapsedMs: number; operations: number }[]>;
}
