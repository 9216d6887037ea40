// Tells a job that has arrived on a GPU from our own workers.
import type { ArrivedJob } from '../model/facts/facts';
import type { HostFacts } from '../model/facts/host';
import type { GpuProcess, NvmlDevice } from '../model/facts/nvml';
import type { Gpu } from '../model/machine';
import { GiB } from '../model/units';
import { HIDDEN_JOB_BYTES, occupancyOf } from './occupancy';

/** More than our own context takes with its kernels loaded, and than a desktop's use varies by. */
const MOST_GROWTH_BYTES = 2 * GiB;

export interface OwnUse {
  /** Of all our workers and their threads, as this process sees them. */
  ids: readonly number[];
  /** How many of them may have a context on this GPU, or on a MIG instance that shares its memory. */
  contexts: number;
  /** Whether one of them has Vulkan open. */
  hasVulkan: boolean;
  /** Whether a test may be holding memory. */
  testing: boolean;
}

/**
 * How many of these processes may be our workers, where NVML gives other ids than ours: the host's in a container,
 * and 1 for every process under gVisor.
 */
function mostThatMayBeOurs(processes: readonly GpuProcess[], { contexts, hasVulkan }: OwnUse): number {
  // Processes that are listed under one id may each be given the memory of all.
  const mayBeVulkan = (one: GpuProcess) =>
    (one.usedBytes ?? 0) < HIDDEN_JOB_BYTES ||
    processes.some((other) => other !== one && other.pid === one.pid);
  return contexts + Number(hasVulkan && processes.some(mayBeVulkan));
}

/** `gpu` is as it was before we touched it, and `device` is a new reading of it, or of its parent under MIG. */
export function arrivedJob(gpu: Gpu, device: NvmlDevice, host: HostFacts, own: OwnUse): ArrivedJob | null {
  const use = gpu.mig ? device.migInstances.find(({ uuid }) => uuid === gpu.id) : device;
  if (!use) return null;
  const { holders } = occupancyOf({ use, device, cuda: gpu.cuda, context: null, host }, false);
  const drawing = (device.graphicsProcesses ?? []).map(({ pid }) => pid);
  // A program that opens a window is no job, and holds next to no memory.
  const candidates = holders.filter(({ pid, usedBytes }) => !drawing.includes(pid) || (usedBytes ?? 0) > GiB);
  const others = candidates.filter(({ pid }) => !own.ids.includes(pid));
  const maybeOurs = others.length === candidates.length ? mostThatMayBeOurs(others, own) : 0;
  if (others.length > maybeOurs) return { holders: maybeOurs > 0 ? [] : others };

  // A job in another container may not be listed at all. Where the kernel manages GPU memory, its use proves
  // nothing, and under WDDM what a test has freed stays committed to our worker.
  const grownBytes = (use.memory?.usedBytes ?? 0) - (gpu.occupancy.usedBytes ?? Infinity);
  const usesHostMemory = Boolean(gpu.cuda?.numaNode) || Boolean(gpu.cuda?.integrated);
  const mayBeOurMemory = own.testing || (gpu.wddm && own.contexts > 0);
  return !mayBeOurMemory && !usesHostMemory && grownBytes > MOST_GROWTH_BYTES ? { holders: [] } : null;
}
