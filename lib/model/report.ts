import type { Finding } from './finding';
import type { Level, Settings } from './options';

export const VERDICTS = ['ready', 'not-ready', 'unknown'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const DEVICE_STATES = ['usable', 'busy', 'faulty', 'untested'] as const;
/** A GPU is `usable` only after a kernel has given the right answer on it. */
export type DeviceState = (typeof DEVICE_STATES)[number];

export const CHECK_STATUSES = ['pass', 'warn', 'fail', 'skip', 'error'] as const;
/** `error` means that the check broke, not the machine. */
export type CheckStatus = (typeof CHECK_STATUSES)[number];

export const SKIP_REASONS = ['not-applicable', 'unreadable', 'not-run'] as const;
/**
 * Why a check was skipped: this machine has nothing of the kind, what it needs could not be read, or the
 * options or an earlier failure kept it from running.
 */
export type SkipReason = (typeof SKIP_REASONS)[number];

/** Null stands for what could not be read. */
export interface Host {
  /** The scheduler's name for this node where there is one, else the host name. */
  name: string;
  /** As Node names them: `linux`, `x64`. */
  platform: string;
  arch: string;
  kernel: string;
  /** The kernel module's version, such as `535.183.01`. */
  driverVersion: string | null;
  /** The newest CUDA that the driver supports, such as `12.2`. */
  cudaVersion: string | null;
  /** The file that `libcuda.so.1` resolved to. */
  libcuda: string | null;
}

/** Rates in 10^9 bytes or 10^12 operations a second, from verified work. Each is absent unless it was measured. */
export interface Speeds {
  /** A copy within device memory, counting the bytes read and the bytes written. */
  memoryGBps?: number;
  hostToDeviceGBps?: number;
  deviceToHostGBps?: number;
  /** The slowest copy from this GPU to a peer. */
  peerGBps?: number;
  /** The traffic of the memory test. */
  memoryTestGBps?: number;
  /**
   * FP32 multiply-adds, each counted as two operations. This and the next rate are those of gpu-doctor's own
   * kernels: compare them between GPUs of one model, and never with a data sheet.
   */
  fp32TFLOPS?: number;
  /** Tensor-core products of BF16, or of FP16 on a GPU that has no BF16. */
  tensorTFLOPS?: number;
}

/** What the published figures say of one rate, in the unit of that rate. */
export interface ExpectedSpeed {
  /** What a healthy GPU of this model reaches. */
  expected: number;
  /** The least that its source accepts. */
  floor: number;
}

/** Null where no figure is published, or where the GPU is only a share of a card. */
export type ExpectedSpeeds = Record<keyof Speeds, ExpectedSpeed | null>;

/** A moment of the deep level's load. */
export interface LoadSample {
  elapsedMs: number;
  temperatureC: number | null;
  powerW: number | null;
  smClockMHz: number | null;
  /** Verified arithmetic, in 10^9 operations a second. */
  computeGops: number | null;
}

export interface Device {
  /** The UUID, or the PCI address when no UUID is known. */
  id: string;
  /** As torch counts here. */
  cudaIndex: number | null;
  /** As nvidia-smi counts. */
  nvmlIndex: number | null;
  /** As Vulkan counts. Null where it does not list the GPU, or was not asked. Absent from older reports. */
  vulkanIndex?: number | null;
  /** The same for EGL. */
  eglIndex?: number | null;
  /** Where those numbers differ from CUDA's, the simulators' settings that choose this GPU: `{ MUJOCO_EGL_DEVICE_ID: 2 }`. */
  renderSettings?: Record<string, number>;
  /** As sysfs spells it: `0000:3b:00.0`. */
  pciBusId: string | null;
  name: string;
  state: DeviceState;
  /** Whether the options and the environment put this GPU up for the test. */
  chosen: boolean;
  /** Whether `acquire` or `run --pick` held it during the check. Absent only in reports that an earlier release saved. */
  leased?: boolean;
  memoryBytes: number | null;
  /**
   * The free memory before the check touched the GPU. This and the next five fields are null where they
   * could not be read, and absent only in reports that an earlier release saved.
   */
  freeBytes?: number | null;
  /** The temperature before any load of ours. */
  temperatureC?: number | null;
  /** The power draw before any load of ours. */
  powerW?: number | null;
  powerLimitW?: number | null;
  /** The power limit that the card has when nobody has changed it. */
  defaultPowerLimitW?: number | null;
  /** The serial number on the board's label. */
  serial?: string | null;
  /** The compute capability, such as `9.0`. */
  capability: string | null;
  vbios: string | null;
  eccEnabled: boolean | null;
  /** The best PCIe link that card and slot allow. */
  link: { generation: number; width: number } | null;
  speeds: Speeds;
  /** Absent only in reports that an earlier release saved. */
  expectedSpeeds?: ExpectedSpeeds;
  /** Empty below the deep level. */
  load: LoadSample[];
}

export const BACKENDS = ['cuda', 'vulkan', 'cpu'] as const;
export type Backend = (typeof BACKENDS)[number];

/** What a program would do on one GPU. */
export interface ProgramDevice {
  id: string;
  /** Whether it can use this GPU. Null where that cannot be told. */
  fits: boolean | null;
  /** What it would compute with. Null where that cannot be told, or where it would not run at all. */
  backend: Backend | null;
}

/** A GPU package or a binary. */
export interface Program {
  name: string;
  version: string | null;
  /** The package's folder, or the file. */
  path: string;
  /** Whether its code was run. Otherwise all the rest was read from its files. */
  tried: boolean;
  /** The GPU code that it holds, as nvcc names it: `sm_86` or `sm_90a` for machine code, and `compute_75` for PTX. */
  targets: string[];
  /** The least CUDA version that the driver must support, such as `12.0`. */
  minCuda: string | null;
  missingLibraries: string[];
  /** One entry for each chosen GPU. */
  devices: ProgramDevice[];
}

export interface CheckResult {
  id: string;
  /** A device's id, or null for the whole machine. */
  device: string | null;
  status: CheckStatus;
  summary: string;
  /** Present only when the status is `skip`. */
  skipReason?: SkipReason;
}

export interface Report {
  schemaVersion: 1;
  /** The version of gpu-doctor that made it. */
  version: string;
  verdict: Verdict;
  /** One line, cause first. */
  summary: string;
  level: Level;
  host: Host;
  devices: Device[];
  /** Ids of the chosen GPUs that are usable and meet every stated need, a named program's too. With `pick`, at most that many. */
  usable: string[];
  /** The packages and binaries that were judged. A report that an earlier release saved has no such field. */
  programs: Program[];
  checks: CheckResult[];
  /** Failures first, and the root cause before all. */
  findings: Finding[];
  options: Settings;
  /** ISO 8601. */
  startedAt: string;
  durationMs: number;
  /** The seed of the probes' random data. */
  seed: number;
  /** All that was measured. Its shape is not part of the contract. */
  facts: unknown;
}
