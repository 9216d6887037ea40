// Connections between two nodes, made as NCCL makes them: to a port that the kernel chose, on the chosen interface.
import { randomBytes } from 'node:crypto';
import { describeSocketError, listen, openSocket, shakeHands, type Channel } from './channel';
import { clipped, echo, MOST_PEERS, type Echo, type LinkResult, type Peer } from './messages';

/** Linux repeats a lost request to connect after 1, 3 and 7 s. */
const STEP_LIMIT_MS = 8000;
/** With less time than this for a step, silence shows nothing. */
const LEAST_STEP_MS = 2000;
/** More than the largest packet of any network, InfiniBand's 64 KiB included. */
const LARGE_BYTES = 72 * 1024;

/** The next two nodes in a ring and the one opposite, so that each node is also called by as many. */
export function peersOf(place: number, count: number): number[] {
  const steps = [1, 2, Math.floor(count / 2)].filter((step) => step > 0 && step < count);
  return [...new Set(steps)].slice(0, MOST_PEERS).map((step) => (place + step) % count);
}

/** Resolves with the port. */
export function answerPeers(host: string, node: number, key: Buffer, signal: AbortSignal): Promise<number> {
  async function answer(channel: Channel<Echo, Echo>): Promise<void> {
    for await (const { padding } of channel.messages()) void channel.send({ node, padding }, 'large');
  }
  return listen<Echo, Echo>(
    { host, port: 0 },
    { key, schema: echo, signal },
    (channel) => void answer(channel),
  );
}

/** A small exchange, and then a large one. `limitMs` is for all of it. */
export async function testLink(
  peer: Peer,
  key: Buffer,
  limitMs: number,
  signal: AbortSignal,
): Promise<LinkResult> {
  const stepMs = Math.min(STEP_LIMIT_MS, limitMs / 3);
  const result = (outcome: LinkResult['outcome'], detail = ''): LinkResult => ({
    to: peer.node,
    outcome: outcome !== 'passed' && (signal.aborted || stepMs < LEAST_STEP_MS) ? 'untested' : outcome,
    detail: clipped(detail),
  });
  const socket = await openSocket(peer.address, peer.port, stepMs, signal).catch(describeSocketError);
  if (typeof socket === 'string') return result('unreachable', socket);
  const timer = setTimeout(() => socket.destroy(), stepMs);
  try {
    const channel = await shakeHands<Echo, Echo>(socket, 'caller', key, echo);
    const answers = channel.messages();
    const comesBack = async (padding: string) => {
      void channel.send({ node: peer.node, padding }, 'large');
      const { value } = await answers.next();
      return value?.node === peer.node && value.padding === padding;
    };
    if (!(await comesBack(''))) return result('wrong-answer', 'the node did not answer at this address');
    timer.refresh();
    if (await comesBack(randomBytes(LARGE_BYTES / 2).toString('hex'))) return result('passed');
    return result('large-packets-lost', 'small messages arrive, and large ones do not');
  } catch (error) {
    return result('wrong-answer', describeSocketError(error));
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
