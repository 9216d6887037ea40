// The typed face of the CUDA probes in native/probes. `ordinal` counts within the worker's process.

export interface CudaLibrary {
  /** The file that the loader found, with links resolved. */
  path: string;
  /** The name by which the loader found it, which shows the directory that put it there. */
  foundAs: string;
  /** 1000 x major + 10 x minor, or null when the library will not say. */
  version: number | null;
}

export interface CudaDevice {
  ordinal: number;
  /** `GPU-…`, or `MIG-…` for a MIG instance. */
  uuid: string;
  name: string;
  pciBusId: string | null;
  memoryBytes: number;
  capabilityMajor: number | null;
  capabilityMinor: number | null;
  smCount: number | null;
  /** 0 shared, 2 prohibited, 3 exclusive to one process. */
  computeMode: number | null;
  /** 1 when a display's watchdog limits a kernel's time. */
  watchdog: number | null;
  /** 1 when GPU memory is the host's RAM. */
  integrated: number | null;
  /** 1 when the kernel manages GPU memory, and may keep its page cache there, as on GH200. */
  numaNode: number | null;
  /** The number of that NUMA node. */
  numaId: number | null;
  /** 1 when this process reaches the GPU through MPS. */
  mps: number | null;
  /** 1 when Windows leaves the GPU to NVIDIA's compute driver, and does not manage it as a display. */
  tcc: number | null;
  /** The SM clock that the card is rated for. */
  clockKHz: number | null;
  memoryClockKHz: number | null;
  memoryBusBits: number | null;
  l2Bytes: number | null;
}

/** How two buffers differ, counted in 32-bit words. */
export interface Mismatch {
  wrongWords: number;
  /** All the bits that were wrong in any word. */
  flippedBits: number;
  /** The first few that were met. `offset` is in bytes. */
  samples: { offset: number; expected: number; actual: number }[];
}

export interface ContextFacts {
  freeBytes: number;
  totalBytes: number;
}

export interface AllocationFacts {
  /** Copied to the GPU and back, through pinned memory. */
  bytes: number;
  mismatch: Mismatch;
}

export interface ReserveFacts {
  freeBytes: number;
  /** Held at one time. Less than was asked for when the GPU had no more. */
  allocatedBytes: number;
}

export interface ReductionFacts {
  /** `actual` is null when the GPU's answer was not a finite number. */
  mean: { expected: number; actual: number | null };
  sum: { count: number; expected: number; actual: number | null };
  /** How the inputs of both, read back afterwards, differ from what was sent. */
  inputMismatch: Mismatch;
}

export interface BadIndices {
  count: number;
  /** The value is in decimal, since it may not fit a double. */
  first: { position: number; value: string } | null;
}

export interface GatherFacts {
  size: number;
  count: number;
  /** As the host counts them, and as the GPU did. */
  expected: BadIndices;
  reported: BadIndices;
  gathered: Mismatch;
  guardBands: Mismatch;
}

export interface EventFacts {
  completed: number;
}

/** What a process held before and after many cycles of creating and destroying something. */
export interface CycleFacts {
  cycles: number;
  descriptorGrowth: number | null;
  residentGrowthBytes: number | null;
}

export interface MemoryFacts {
  freeBytes: number;
  /** What the test set out to cover, and what every pattern has covered. */
  plannedBytes: number;
  coveredBytes: number;
  /** Why less was covered than planned. */
  shortBecause: 'allocation' | 'time' | null;
  rounds: number;
  /** Read and written, and how long that took. */
  trafficBytes: number;
  trafficMs: number;
  /** The pattern that showed the mismatch. */
  pattern: string | null;
  mismatch: Mismatch;
  /** Set when the kernels did not do their work, so that "no errors" would mean nothing. */
  malfunction: string | null;
}

/** The names in native/work/sm_work.cc. */
export type WorkName =
  | 'integer'
  | 'fp32'
  | 'fp64'
  | 'conversion'
  | 'bf16_conversion'
  | 'division'
  | 'shared'
  | 'shuffle'
  | 'shared_atomics'
  | 'global_atomics'
  | 'tensor_fp16'
  | 'tensor_bf16'
  | 'tensor_tf32'
  | 'tensor_small_int8'
  | 'tensor_int8'
  | 'tensor_fp64'
  | 'matrix_product';

export interface WrongSm {
  sm: number;
  /** Set for blocks that were preempted and resumed on another SM, so that either may have been wrong. */
  movedTo: number | null;
  wrongBlocks: number;
  thread: number;
  expected: number;
  actual: number;
}

export interface WorkFacts {
  name: WorkName;
  blocks: number;
  /** Once a load has begun, only the SMs that the load has reached. */
  reachedSms: number[];
  wrongSms: WrongSm[];
  /** Of the fastest launch that ran alone, by the GPU's clock. Null after a wrong result. */
  operationsPerSecond: number | null;
  /** Blocks of a launch that reported success and wrote nothing. */
  silentBlocks: number;
  /** Every block of the launch that went wrong gave the same answer. */
  wrongInUnison: boolean;
  /** How that launch's inputs, read back afterwards, differ from what was sent. */
  inputMismatch: Mismatch;
}

export interface ComputeFacts {
  work: WorkFacts[];
  /** Verified arithmetic operations so far, and the time that they took. */
  operations: number;
  elapsedMs: number;
}

/** A timed copy. It has a rate only when its data arrived whole. */
export interface CopyFacts {
  bytes: number;
  bytesPerSecond: number | null;
  mismatch: Mismatch;
  malfunction: string | null;
}

export interface PeerCopyFacts extends CopyFacts {
  /** Present when the copies were sound, and the mismatch is in a kernel's access to the peer's memory. */
  kernelAccess?: 'stores' | 'loads';
}

export interface HostCopyFacts {
  toDevice: CopyFacts;
  toHost: CopyFacts;
  /** Whether the copies ran on processors near the GPU. Null when sysfs does not say. */
  nearGpu: boolean | null;
}

/** What lies between two GPUs. Each list has one entry for each of them, as sysfs spells it. */
export interface PeerRoute {
  /** NVLink carries atomic operations, and PCIe does not. */
  nativeAtomics: boolean | null;
  numaNodes: (string | null)[];
  /** `identity` when the IOMMU passes addresses through, and `DMA` or `DMA-FQ` when it translates them. */
  iommuTypes: (string | null)[];
}

interface OnDevice {
  ordinal: number;
}
interface Seeded extends OnDevice {
  seed: number;
}

export interface CudaProbes {
  /** Loads a library without starting it, by default the system's usual one. A process can load only one. */
  cudaLibrary: (options: { name?: 'libcuda.so' }) => CudaLibrary;
  /** `cuInit` on that library, then its devices. */
  cudaInit: (options: object) => { devices: CudaDevice[] };
  /**
   * Those two for the system's usual library, with the library as a partial result. As one request, `cuInit` need
   * not wait until the parent, which is still loading, has read an answer.
   */
  cudaStart: (options: object) => { devices: CudaDevice[] };
  /** Whether another name leads to the library that is loaded. It loads nothing. */
  cudaAlsoNamed: (options: { name: 'libcuda.so' }) => boolean;
  context: (options: OnDevice) => ContextFacts;
  allocation: (options: Seeded) => AllocationFacts;
  reserve: (options: OnDevice & { bytes: number }) => ReserveFacts;
  reduction: (options: Seeded) => ReductionFacts;
  /** `indices` are 64-bit integers in base64. Without them the probe plants bad ones of its own. */
  gather: (options: Seeded & { size: number; indices?: string }) => GatherFacts;
  events: (options: OnDevice & { count: number }) => EventFacts;
  eventCycles: (options: OnDevice & { cycles: number }) => CycleFacts;
  /**
   * Tests `bytes` that start `offsetBytes` into an allocation. Reports partial facts as it goes.
   * It takes at most 90% of what is free by then. `bytesPerSecond` is from an earlier run, for when arithmetic
   * runs beside it: then it cannot measure its pace, and leaves half of each SM free.
   */
  memory: (
    options: Seeded & { bytes: number; offsetBytes: number; durationMs: number; bytesPerSecond?: number },
  ) => MemoryFacts;
  /** Goes once round `work`, then on under full load for `durationMs`. Reports partial facts as it goes. */
  compute: (options: Seeded & { work: WorkName[]; durationMs: number }) => ComputeFacts;
  deviceCopy: (options: Seeded) => CopyFacts;
  hostCopy: (options: Seeded) => HostCopyFacts;
  peerRoute: (options: OnDevice & { peerOrdinal: number }) => PeerRoute;
  /** Null when the two GPUs have no direct path. */
  peerCopy: (options: Seeded & { peerOrdinal: number }) => PeerCopyFacts | null;
}

/** The target of the shipped PTX. */
export const OLDEST_CAPABILITY = '5.0';

export function isIntact({ mismatch, malfunction }: Pick<MemoryFacts, 'mismatch' | 'malfunction'>): boolean {
  return mismatch.wrongWords === 0 && malfunction === null;
}

export function isWorkGood({ wrongSms, silentBlocks }: WorkFacts): boolean {
  return wrongSms.length === 0 && silentBlocks === 0;
}
