// Calls the first rank until it answers, since the ranks of a job start at different times.
import { execFile } from 'node:child_process';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { valueOf } from '../model/outcome';
import { ProbeWorker } from '../probes/probe-worker';
import { describeSocketError, openSocket, shakeHands } from './channel';
import type { Launch } from './launch';
import type { MemberChannel } from './member';
import { fromFirstRank } from './messages';

const CONNECT_LIMIT_MS = 4000;
const PAUSE_MS = { first: 50, longest: 1000 };

/** What the calls came to. A name that never resolved leaves no address. */
export interface Attempts {
  addresses: string[];
  errors: string[];
}

/** Slurm's name for a node need not be a host name. */
async function slurmAddressOf(node: string, signal: AbortSignal): Promise<string | undefined> {
  const options = { signal, timeout: CONNECT_LIMIT_MS, killSignal: 'SIGKILL' } as const;
  const shown = await promisify(execFile)('scontrol', ['show', 'node', node], options).catch(() => null);
  return /\bNodeAddr=(\S+)/.exec(shown?.stdout ?? '')?.[1];
}

/** Tries until `signal` is aborted, or until `isOwn` says that this process has answered its own call. */
export async function findFirstRank(
  launch: Launch,
  signal: AbortSignal,
  isOwn: (channel: MemberChannel) => boolean = () => false,
): Promise<MemberChannel | Attempts> {
  let worker: ProbeWorker | undefined;
  async function resolve(name: string): Promise<string[]> {
    if (isIP(name)) return [name];
    if (!worker?.alive) worker = new ProbeWorker({ role: 'names', stepTimeoutMs: null, signal });
    return valueOf(await worker.run('addressesOf', { name })) ?? [];
  }

  let names = launch.firstNode;
  let mayAskSlurm = launch.firstNodeFrom.startsWith('SLURM');
  const attempts: Attempts = { addresses: [], errors: [] };
  // The search's signal must not close the connection that it has found.
  const connecting = new AbortController();
  const stopConnecting = () => connecting.abort();
  signal.addEventListener('abort', stopConnecting);
  try {
    for (let pause = PAUSE_MS.first; !signal.aborted; pause = Math.min(2 * pause, PAUSE_MS.longest)) {
      const addresses = (await Promise.all(names.map(resolve))).flat();
      if (addresses.length > 0) attempts.addresses = addresses;
      else if (mayAskSlurm) {
        mayAskSlurm = false;
        names = [...names, (await slurmAddressOf(names[0] ?? '', signal)) ?? []].flat();
      }
      for (const port of launch.ports) {
        for (const address of addresses) {
          try {
            const socket = await openSocket(address, port, CONNECT_LIMIT_MS, connecting.signal);
            const channel: MemberChannel = await shakeHands(socket, 'caller', launch.key, fromFirstRank);
            if (!isOwn(channel)) return channel;
            channel.close();
            return attempts;
          } catch (error) {
            if (!connecting.signal.aborted)
              attempts.errors = [...new Set([...attempts.errors, describeSocketError(error)])];
          }
        }
      }
      await sleep(pause, null, { signal }).catch(() => null);
    }
    return attempts;
  } finally {
    signal.removeEventListener('abort', stopConnecting);
    await worker?.close();
  }
}
