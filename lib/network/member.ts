// What every rank does, the first included: it introduces itself, and carries out the first rank's requests.
import { once } from 'node:events';
import { readFileSync, readlinkSync } from 'node:fs';
import { createServer, Socket, type AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { diagnoseFor } from '../diagnose/diagnose';
import { nodeName } from '../host/environment';
import { orNull } from '../host/files';
import type { Facts } from '../model/facts/facts';
import type { Settings } from '../model/options';
import { reduceHere } from './all-reduce';
import type { Channel } from './channel';
import { viewOfGpus, type Launch } from './launch';
import { answerPeers, testLink } from './links';
import { clipped, type FromFirstRank, type ToFirstRank } from './messages';
import { withScope } from './nccl-interface';
import { describeNetwork } from './node-network';

/** All that one rank knows before it has met the others. */
export interface Rank {
  launch: Launch;
  settings: Settings;
  /** When it must have ended, on the clock of `performance.now`. */
  deadline: number;
  /** Aborted when it must stop. */
  signal: AbortSignal;
}

export type MemberChannel = Channel<FromFirstRank, ToFirstRank>;

function networkId(): string {
  const kernel = orNull(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()) ?? hostname();
  return `${kernel} ${orNull(() => readlinkSync('/proc/self/ns/net')) ?? ''}`;
}

async function freePort(): Promise<number> {
  const server = createServer((socket) => socket.destroy()).listen(0);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Resolves with the exit code that the first rank gave, or with null if it gave none. All its work has ended by then. */
export async function takePart(channel: MemberChannel, rank: Rank): Promise<0 | 1 | 2 | null> {
  const { launch, settings } = rank;
  const over = new AbortController();
  const { signal } = over;
  let reducing = new AbortController();
  let interfaceName = '';

  async function answer(
    request: Exclude<FromFirstRank, { type: 'end' | 'stop-reducing' }>,
  ): Promise<ToFirstRank> {
    switch (request.type) {
      case 'check': {
        const caller = { findsPrograms: true, jobParent: 'launcher', interrupt: signal } as const;
        const report = await diagnoseFor(caller, { ...settings, timeoutMs: Math.ceil(request.limitMs) || 1 });
        const network = request.withNetwork
          ? await describeNetwork((report.facts as Facts).host, signal)
          : null;
        if (network?.chosen) {
          interfaceName = network.chosen.name;
          const host = withScope(network.chosen.address, interfaceName);
          network.port = await answerPeers(host, request.node, launch.key, signal).catch(() => null);
        }
        return { type: 'checked', report, network };
      }
      case 'connect': {
        const tests = request.peers.map((peer) =>
          testLink(
            { ...peer, address: withScope(peer.address, interfaceName) },
            launch.key,
            request.limitMs,
            signal,
          ),
        );
        return { type: 'links', results: await Promise.all(tests) };
      }
      case 'find-port':
        return { type: 'port', port: await freePort() };
      case 'reduce':
        reducing.abort();
        reducing = new AbortController();
        return { type: 'reduced', result: await reduceHere(request, settings, reducing.signal) };
    }
  }

  const close = () => channel.close();
  rank.signal.addEventListener('abort', close);
  if (rank.signal.aborted) close();
  void channel.send({
    type: 'hello',
    rank: launch.rank,
    size: launch.size,
    host: clipped(nodeName(process.env)),
    networkId: networkId(),
    view: clipped(viewOfGpus(process.env, launch)),
    localAddress: channel.stream instanceof Socket ? (channel.stream.localAddress ?? null) : null,
    remainingMs: Math.max(0, rank.deadline - performance.now()),
  });
  const work: Promise<unknown>[] = [];
  const errors: unknown[] = [];
  let exitCode: 0 | 1 | 2 | null = null;
  for await (const request of channel.messages()) {
    if (request.type === 'end') {
      exitCode = request.exitCode;
      break;
    }
    if (request.type === 'stop-reducing') reducing.abort();
    else {
      const fail = (error: unknown) => {
        errors.push(error);
        close();
      };
      work.push(answer(request).then((reply) => channel.send(reply), fail));
    }
  }
  over.abort();
  reducing.abort();
  await Promise.all(work);
  if (errors.length > 0) throw errors[0];
  return exitCode;
}
