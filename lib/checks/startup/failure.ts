import type { CudaLibrary } from '../../model/facts/cuda';
import type { Facts } from '../../model/facts/facts';
import type { DeviceNode, HostFacts } from '../../model/facts/host';
import { errorOf, valueOf, type DriverError } from '../../model/outcome';
import { CUDA_ERROR } from '../../problems/driver/cuda-errors';
import type { KnownFinding } from '../../problems/finding';

/** The facts of a failed start, as each CauseFinder needs them. */
export interface StartupFailure {
  facts: Facts;
  host: HostFacts;
  /** Null when libcuda.so.1 would not load. */
  library: CudaLibrary | null;
  /** The loader's or `cuInit`'s. Null when CUDA started and listed nothing. */
  error: DriverError | null;
  /** CUDA found no driver or no GPU, which does not say why. */
  foundNothing: boolean;
  nvmlError: DriverError | null;
  /** NVML opened a GPU, which proves that the hardware, the module and the device files work. */
  nvmlSeesGpus: boolean;
  /** Null when /dev could not be examined. */
  nodes: DeviceNode[] | null;
}

/** Names the cause if it is this one. The start-up error is added to its evidence afterwards. */
export type CauseFinder = (startup: StartupFailure) => KnownFinding | null;

export function startupFailureOf(facts: Facts): StartupFailure {
  const { library, attempts, avoidedMps } = facts.cuda;
  const error = errorOf(library) ?? errorOf(attempts[avoidedMps ? 1 : 0]?.init);
  return {
    facts,
    host: facts.host,
    library: valueOf(library),
    error,
    foundNothing: (error?.code ?? CUDA_ERROR.NO_DEVICE) === CUDA_ERROR.NO_DEVICE,
    nvmlError: errorOf(facts.nvml.system),
    nvmlSeesGpus: facts.nvml.gpus.some(({ device }) => device.ok),
    nodes: valueOf(facts.host.startup?.nodes),
  };
}

/** The driver's latest message in the kernel log that matches the pattern. */
export function driverLogLine({ kernelLog }: HostFacts, pattern: RegExp): string[] {
  const found = kernelLog?.readable ? kernelLog.complaints.findLast(({ line }) => pattern.test(line)) : null;
  return found ? [`kernel log: ${found.line}`] : [];
}
