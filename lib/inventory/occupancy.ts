// Whether a job is on a GPU. Mistaking a desktop for a job is a false alarm, and missing a job lets our tests take its memory.
import type { HostFacts } from '../model/facts/host';
import type { Occupancy } from '../model/machine';
import { GiB, MiB } from '../model/units';
import type { ContextFacts, CudaDevice } from '../model/facts/cuda';
import type { GpuProcess, NvmlDevice, NvmlUse } from '../model/facts/nvml';

const PROHIBITED = 2;
const EXCLUSIVE = 3;
/** A context of ours takes up to 600 MiB, which a running job could be about to need. */
const LEAST_FREE_BYTES = GiB;
/** An idle GPU shows a few MiB in use, and a process with a context and any data shows more than this. */
export const HIDDEN_JOB_BYTES = 256 * MiB;
/** Browsers and remote desktops hold compute contexts beside their graphics, of up to 600 MiB. */
const DESKTOP_PROCESS_BYTES = 768 * MiB;
/** Remote desktops that encode with CUDA, with their names cut to 15 characters as in /proc. They need no monitor. */
const REMOTE_DESKTOP_NAMES = ['gnome-remote-de', 'sunshine', 'nxnode.bin', 'rustdesk', 'dcvagent'];
/** CUDA's figure for used memory includes our own context, with room here for larger ones to come. */
export const OWN_CONTEXT_BYTES = 768 * MiB;
/** More than a desktop takes, with its browsers. */
const DESKTOP_BYTES = 4 * GiB;
/** An MPS server shows 25 to 60 MiB of its own, which is less than any client's context. */
const MPS_SERVER_BYTES = 96 * MiB;
/** Cut to 15 characters, as in /proc. */
export const MPS_SERVER_NAME = 'nvidia-cuda-mps';

export interface OccupancyClues {
  /** For a MIG instance, `use` is its own and `device` its parent's. */
  use: NvmlUse | null;
  device: NvmlDevice | null;
  cuda: CudaDevice | null;
  /** The free memory that our own context reported, for when NVML gives no figure. */
  context: ContextFacts | null;
  host: Pick<HostFacts, 'place' | 'env' | 'processNames' | 'pageCacheBytes'>;
}

/** Whether our own process computes through an MPS server. Drivers before 545 do not say. */
export function isMpsClient({ use, cuda, host }: Pick<OccupancyClues, 'use' | 'cuda' | 'host'>): boolean {
  if (typeof cuda?.mps === 'number') return cuda.mps === 1;
  const serverSeen = use?.computeProcesses?.some(({ pid }) => host.processNames[pid] === MPS_SERVER_NAME);
  return serverSeen === true || host.env.CUDA_MPS_PIPE_DIRECTORY !== undefined;
}

/** Whether Windows manages the GPU and its memory as a display's, which it does for all but those in TCC mode. WSL2 goes through it too. */
export function isUnderWddm({ cuda, host }: Pick<OccupancyClues, 'cuda' | 'host'>): boolean {
  return (host.place.windows === true || Boolean(host.place.wsl)) && cuda?.tcc !== 1;
}

function isAmong(processes: readonly GpuProcess[], { pid }: GpuProcess): boolean {
  return processes.some((each) => each.pid === pid);
}

function mpsServerOf(clues: OccupancyClues): GpuProcess | undefined {
  const { use, host } = clues;
  const clients = use?.mpsProcesses ?? [];
  const small = (use?.computeProcesses ?? []).filter(
    (each) => (each.usedBytes ?? Infinity) < MPS_SERVER_BYTES && !isAmong(clients, each),
  );
  const named = small.find(({ pid }) => host.processNames[pid] === MPS_SERVER_NAME);
  return named ?? (isMpsClient(clues) ? small[0] : undefined);
}

/** The processes that hold a compute context only to show a desktop. */
function desktopProcessesOf(clues: OccupancyClues): GpuProcess[] {
  const { use, device, host } = clues;
  const computing = use?.computeProcesses ?? [];
  const graphics = device?.graphicsProcesses ?? [];
  // WDDM lists every program with a window as computing too, and gives no process's memory.
  if (isUnderWddm(clues)) return computing.filter((each) => isAmong(graphics, each));
  // A laptop's screen is attached to its other GPU, but the display server still has this one open.
  const hasDesktop = device?.displayActive === true || graphics.some((each) => !isAmong(computing, each));
  return computing.filter((each) => {
    const draws = isAmong(graphics, each);
    if ((hasDesktop && draws) || REMOTE_DESKTOP_NAMES.includes(host.processNames[each.pid] ?? ''))
      return (each.usedBytes ?? 0) < DESKTOP_PROCESS_BYTES;
    // With no other sign of a desktop, it could be a simulator, unless it is too small to hold any data.
    return draws && (each.usedBytes ?? Infinity) < HIDDEN_JOB_BYTES;
  });
}

function desktopAllowance(totalBytes: number): number {
  return Math.min(DESKTOP_BYTES, totalBytes / 2);
}

/** What CUDA's own free memory says, for when NVML gives no figure. */
function usedBesideOurContext(clues: OccupancyClues): boolean | null {
  const { cuda, context } = clues;
  if (!context) return null;
  const { totalBytes, freeBytes } = context;
  // The driver limits the run time of kernels on a GPU that drives a display.
  const mayBeDesktop = Boolean(cuda?.watchdog) || isUnderWddm(clues);
  const allowed = mayBeDesktop ? DESKTOP_BYTES : OWN_CONTEXT_BYTES + HIDDEN_JOB_BYTES;
  return totalBytes - freeBytes > Math.min(allowed, desktopAllowance(totalBytes));
}

function seesEveryProcess({ use, host }: OccupancyClues): boolean {
  return Boolean(use?.computeProcesses) && !host.place.container;
}

/** A container may hide the processes, and then only the memory that they use shows them. */
function usedByHiddenJob(clues: OccupancyClues, harmless: readonly GpuProcess[]): boolean | null {
  const { use, device, cuda } = clues;
  // Where the kernel manages GPU memory, it may use that for more than its page cache.
  if (seesEveryProcess(clues) && (cuda?.numaNode || !use?.memory)) return false;
  if (!use?.memory) return usedBesideOurContext(clues);
  const { totalBytes, usedBytes, usedIncludesReserve } = use.memory;
  const graphics = device?.graphicsProcesses ?? [];
  const explained = [...graphics, ...harmless.filter((each) => !isAmong(graphics, each))];
  const unexplained = explained.reduce((left, other) => left - (other.usedBytes ?? 0), usedBytes);
  // Under WSL, NVML does not list the processes of the Windows desktop.
  const mayBeDesktop =
    device?.displayActive === true || graphics.length > 0 || isUnderWddm(clues) || !use.computeProcesses;
  if (mayBeDesktop) return unexplained > desktopAllowance(totalBytes);
  return unexplained > HIDDEN_JOB_BYTES + (usedIncludesReserve ? GiB : 0);
}

/** The clues with page cache counted as free, as the kernel gives it up for an allocation. */
function withoutPageCache(clues: OccupancyClues): OccupancyClues {
  const { use, device, cuda, context, host } = clues;
  // An integrated GPU's figures are those of the whole host.
  if (cuda?.integrated) return { ...clues, use: use && { ...use, memory: null }, context: null };
  if (!cuda?.numaNode) return clues;
  const measured = host.pageCacheBytes?.[cuda.numaId ?? -1];
  if (!use?.memory) {
    const freeBytes = (context?.freeBytes ?? 0) + (measured ?? 0);
    return {
      ...clues,
      context: context && { ...context, freeBytes: Math.min(freeBytes, context.totalBytes) },
    };
  }
  const { freeBytes, usedBytes } = use.memory;
  const listed = [...(use.computeProcesses ?? []), ...(device?.graphicsProcesses ?? [])];
  const bytesByPid = new Map(listed.map((each) => [each.pid, each.usedBytes ?? Infinity]));
  const unlisted = Math.max(
    0,
    [...bytesByPid.values()].reduce((left, bytes) => left - bytes, usedBytes),
  );
  const mayBeHiddenJob = !seesEveryProcess(clues) && unlisted > HIDDEN_JOB_BYTES;
  const cached = Math.min(unlisted, measured ?? (mayBeHiddenJob ? 0 : unlisted));
  const memory = { ...use.memory, freeBytes: freeBytes + cached, usedBytes: usedBytes - cached };
  return { ...clues, use: { ...use, memory } };
}

export function occupancyOf(asRead: OccupancyClues, force: boolean): Occupancy {
  const clues = withoutPageCache(asRead);
  const { use, device, cuda, context } = clues;
  const mpsServer = mpsServerOf(clues);
  const harmless = [...desktopProcessesOf(clues), ...(mpsServer ? [mpsServer] : [])];
  const computing = use?.computeProcesses ?? [];
  const jobs = [
    ...computing.filter((each) => !harmless.includes(each)),
    ...(use?.mpsProcesses ?? []).filter((each) => !isAmong(computing, each)),
  ];
  const renderers = (device?.graphicsProcesses ?? []).filter(
    (each) => (each.usedBytes ?? 0) > DESKTOP_BYTES && !isAmong(jobs, each),
  );
  const holders = [...jobs, ...renderers];
  const hidden = usedByHiddenJob(clues, harmless);
  // What may be only page cache is reason to go gently, but not to turn a job away. Nor is what our own
  // context saw, since it did open.
  const computes = jobs.length > 0 || (hidden === true && !cuda?.numaNode && Boolean(use?.memory));

  const computeMode = cuda?.computeMode ?? device?.computeMode ?? null;
  let busy: Occupancy['busy'] = null;
  if (computeMode === PROHIBITED) busy = 'prohibited';
  // An MPS server is the one process that holds an exclusive GPU, and its clients share it.
  else if ((computes || mpsServer) && computeMode === EXCLUSIVE && !isMpsClient(clues)) busy = 'exclusive';
  else if ((computes || renderers.length > 0) && (use?.memory?.freeBytes ?? Infinity) < LEAST_FREE_BYTES)
    busy = 'full';
  return {
    occupied: holders.length > 0 || hidden,
    busy: force ? null : busy,
    holders: busy === 'exclusive' && mpsServer ? [mpsServer, ...holders] : holders,
    freeBytes: use?.memory?.freeBytes ?? context?.freeBytes ?? null,
    usedBytes: use?.memory?.usedBytes ?? (context ? context.totalBytes - context.freeBytes : null),
  };
}

export function isExclusive(computeMode: number | null | undefined): boolean {
  return computeMode === EXCLUSIVE;
}
