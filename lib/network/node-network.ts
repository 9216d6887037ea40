// What one node finds out about its own network and its own NCCL.
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { exists, readText } from '../host/files';
import type { HostFacts } from '../model/facts/host';
import { describeFailure, valueOf } from '../model/outcome';
import { ProbeWorker } from '../probes/probe-worker';
import { wheelFolders } from '../programs/folders';
import { clipped, LONGEST_LIST, type NodeNetwork } from './messages';
import {
  formatNcclVersion,
  interfaceInUniqueId,
  isLoopback,
  matchingInterfaces,
  readNcclSettings,
  type NcclSettings,
} from './nccl-interface';

const NCCL = 'libnccl.so.2';
const LOOK_UP_LIMIT_MS = 3000;

/** The copy that the job's environment brings, or else the name for the loader to search. */
async function jobsNccl({ programs }: HostFacts): Promise<string> {
  const preloaded = process.env.LD_PRELOAD?.split(/[: ]/).find((path) =>
    basename(path).startsWith('libnccl.so'),
  );
  if (preloaded) return preloaded;
  const folders = (programs ?? []).flatMap(({ python, prefix }) => [
    ...wheelFolders(python?.folders ?? []),
    ...(prefix === null ? [] : [join(prefix, 'lib')]),
  ]);
  for (const folder of folders) if (await exists(join(folder, NCCL))) return join(folder, NCCL);
  return NCCL;
}

/** A conda environment's NCCL needs that environment's C++ library, and Node would already have loaded the system's. */
async function variablesFor(library: string): Promise<Record<string, string>> {
  const ownCpp = join(dirname(library), 'libstdc++.so.6');
  const preloaded = library.startsWith('/') && (await exists(ownCpp)) ? [ownCpp] : [];
  return {
    LD_PRELOAD: [...preloaded, process.env.LD_PRELOAD ?? []].flat().join(':'),
    CUDA_VISIBLE_DEVICES: '',
    // The job's own log file must not be overwritten.
    NCCL_DEBUG_FILE: '/dev/null',
  };
}

async function pluginOf(
  worker: ProbeWorker,
  { NCCL_NET_PLUGIN: given }: NcclSettings,
): Promise<string | null> {
  if (given?.toLowerCase() === 'none') return null;
  for (const name of given ? [given, `libnccl-net-${given}.so`] : ['libnccl-net.so']) {
    const found = await worker.run('libraryPath', { name });
    if (found.ok) return clipped(basename(found.value));
    if (!describeFailure(found.failure).includes(`${name}: cannot open shared object file`))
      return clipped(`${basename(name)}, which does not load`);
  }
  return null;
}

async function hasLoopbackName(worker: ProbeWorker): Promise<boolean> {
  const lookUp = worker.run('addressesOf', { name: hostname() });
  const addresses =
    valueOf(await Promise.race([lookUp, sleep(LOOK_UP_LIMIT_MS, null, { ref: false })])) ?? [];
  return addresses.length > 0 && addresses.every(isLoopback) && !process.env.GLOO_SOCKET_IFNAME;
}

/** Null if the interfaces cannot be read. The node does not listen yet, so `port` is null. */
export async function describeNetwork(host: HostFacts, signal: AbortSignal): Promise<NodeNetwork | null> {
  const [library, settings] = await Promise.all([jobsNccl(host), readNcclSettings(process.env)]);
  const env = await variablesFor(library);
  const worker = new ProbeWorker({ role: 'nccl', env, stepTimeoutMs: null, signal });
  try {
    const interfaces = valueOf(await worker.run('networkInterfaces', {}));
    if (!interfaces) return null;
    const [nccl, isNamedLoopback] = await Promise.all([
      worker.run('ncclIdentity', { name: library }).then(valueOf),
      hasLoopbackName(worker),
    ]);
    const plugin = worker.alive ? await pluginOf(worker, settings) : null;
    if (signal.aborted) return null;
    const matching = matchingInterfaces(interfaces, settings);
    // Under NCCL_COMM_ID, the id holds that address and not the node's own.
    const told =
      nccl?.uniqueId && !settings.NCCL_COMM_ID
        ? interfaceInUniqueId(nccl.uniqueId, [...matching, ...interfaces])
        : null;
    const chosen = told ?? matching[0] ?? null;
    const ports = host.rdma?.accessible ? host.rdma.ports.filter(({ state }) => state === 'ACTIVE') : [];
    const megabits = chosen ? Number(await readText(`/sys/class/net/${chosen.name}/speed`)) : 0;
    const gigabits = Math.max(megabits / 1000, ...ports.map(({ rateGbps }) => rateGbps ?? 0));
    return {
      chosen,
      chosenBy: told ? 'libnccl' : 'rules',
      matching: matching.slice(0, LONGEST_LIST),
      interfaces: interfaces.filter(({ address }) => !address.startsWith('fe80:')).slice(0, LONGEST_LIST),
      port: null,
      nccl: nccl && { version: formatNcclVersion(nccl.version), path: clipped(nccl.path) },
      plugin,
      settings: Object.entries(settings)
        .slice(0, LONGEST_LIST)
        .map(([name, value]) => [clipped(name), clipped(value)]),
      loopbackName: isNamedLoopback ? hostname() : null,
      hasRdma: ports.length > 0,
      linkGbps: gigabits > 0 ? gigabits : null,
    };
  } finally {
    await worker.close();
  }
}
