// `gpu-doctor network` on one rank. Every rank calls the first one, which directs the tests and gives the verdict.
import { setMaxListeners } from 'node:events';
import { Duplex, PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { nodeName } from '../host/environment';
import { isFailure } from '../model/finding';
import type { Settings } from '../model/options';
import { listen, shakeHands } from './channel';
import { testAllReduce, testLinks } from './exercises';
import { findFirstRank } from './find-first-rank';
import { judgeLinks } from './judge-links';
import { judgeAllReduce, judgeDifferences, notesOn } from './judge-nccl';
import { judgeRanks, judgeStranded } from './judge-ranks';
import { LaunchError } from './launch';
import { Meeting, type Member } from './meeting';
import { takePart, type MemberChannel, type Rank } from './member';
import { fromFirstRank, toFirstRank, type FromFirstRank, type ToFirstRank } from './messages';
import type { NetworkReport } from './network-report';
import { reportOf } from './verdict';

const MINUTE_MS = 60_000;
/** A rank calls the first one for this share of its time. A launcher may end the whole job once one rank gives up. */
const CALLING_SHARE = 0.8;
const FAREWELL_LIMIT_MS = 3000;

export type ExitCode = 0 | 1 | 2;

export interface NetworkOptions extends Rank {
  /** The least bus bandwidth that the all-reduce must reach. */
  minGBps: number | null;
  /** Shows a report and gives its exit code. A rank other than the first has one only if it met nobody. */
  conclude: (report: NetworkReport) => ExitCode;
}

export function timeLimitOf({ timeoutMs, level, durationMs, tryPrograms }: Settings): number {
  const forLevel = { passive: 0, quick: 0, standard: 10 * MINUTE_MS, deep: 10 * MINUTE_MS + 2 * durationMs };
  return timeoutMs ?? (tryPrograms ? 12 : 4) * MINUTE_MS + forLevel[level];
}

/** A controller that is also aborted with `parent`, and at a time on the clock of `performance.now`. */
function within(parent: AbortSignal, until?: number): AbortController {
  const controller = new AbortController();
  const abort = () => controller.abort();
  setMaxListeners(0, controller.signal);
  if (parent.aborted) abort();
  parent.addEventListener('abort', abort, { signal: controller.signal });
  if (until !== undefined) setTimeout(abort, Math.min(until - performance.now(), 2 ** 31 - 1)).unref();
  return controller;
}

async function direct(
  meeting: Meeting,
  { launch, settings, minGBps }: NetworkOptions,
): Promise<NetworkReport> {
  await meeting.gather();
  const began = performance.now();
  const { nodes } = meeting;
  await testLinks(meeting, nodes);
  const ofRanks = () => judgeRanks(launch, meeting.members, nodes, meeting.signal.aborted);
  const ofNetwork = [...judgeLinks(nodes), ...judgeDifferences(nodes)];
  const wasAsked = settings.tryPrograms === true;
  const canReduce =
    wasAsked &&
    ![...ofRanks(), ...ofNetwork].some(isFailure) &&
    nodes.every(({ network }) => network?.chosen);
  const allReduce = canReduce ? await testAllReduce(meeting, nodes, minGBps) : null;
  return reportOf({
    launch,
    nodes,
    findings: [...ofRanks(), ...ofNetwork, ...(allReduce ? judgeAllReduce(allReduce, minGBps) : [])],
    allReduce,
    notes: notesOn(allReduce, nodes, wasAsked),
    wasInterrupted: meeting.signal.aborted,
    exchangeMs: performance.now() - began,
  });
}

/** The first rank takes part like any other, over a connection that never leaves the process. */
function connectWithin(key: Buffer): Promise<[Member['channel'], MemberChannel]> {
  const [there, back] = [new PassThrough(), new PassThrough()];
  const end = (readable: PassThrough, writable: PassThrough) => Duplex.from({ readable, writable });
  return Promise.all([
    shakeHands<ToFirstRank, FromFirstRank>(end(there, back), 'listener', key, toFirstRank),
    shakeHands<FromFirstRank, ToFirstRank>(end(back, there), 'caller', key, fromFirstRank),
  ]);
}

async function listenForRanks(
  { launch: { ports, key } }: Rank,
  signal: AbortSignal,
  serve: (channel: Member['channel']) => void,
): Promise<void> {
  let reason = '';
  for (const port of ports) {
    try {
      await listen({ port }, { key, schema: toFirstRank, signal }, serve);
      return;
    } catch (error) {
      reason = (error as Error).message;
    }
  }
  throw new LaunchError(`the first rank cannot listen (${reason}): give every rank another --port`);
}

/** Gives a connection in place of an exit code if another process turns out to be the job's first rank. */
async function lead(options: NetworkOptions): Promise<ExitCode | MemberChannel> {
  const { launch, deadline, signal, conclude } = options;
  const directing = within(signal);
  const serving = within(new AbortController().signal);
  const meeting = new Meeting(launch.size, deadline, directing.signal);
  const work: Promise<unknown>[] = [];
  try {
    const found: { rival?: MemberChannel } = {};
    if (launch.size > 1) {
      const callers = new Set<string>();
      await listenForRanks(options, serving.signal, (channel) => {
        callers.add(channel.id);
        void meeting.serve(channel).finally(() => callers.delete(channel.id));
      });
      const search = findFirstRank(launch, directing.signal, ({ id }) => callers.has(id)).then((answer) => {
        if (!('stream' in answer)) return;
        if (directing.signal.aborted) answer.close();
        else found.rival = answer;
        directing.abort();
      });
      work.push(search);
    }
    const [ours, theirs] = await connectWithin(launch.key);
    void meeting.serve(ours);
    work.push(
      takePart(theirs, { ...options, signal: serving.signal }).catch((error: unknown) =>
        console.error(error),
      ),
    );

    const report = await direct(meeting, options);
    if (found.rival) return found.rival;
    directing.abort();
    // The report comes first, since a launcher ends every rank as soon as one has failed.
    const exitCode = conclude(report);
    const farewells = meeting.members.map(({ channel }) => channel.send({ type: 'end', exitCode }));
    const limitMs = Math.max(0, Math.min(FAREWELL_LIMIT_MS, deadline - performance.now()));
    await Promise.race([Promise.all(farewells), sleep(limitMs, null, { ref: false })]);
    return exitCode;
  } finally {
    directing.abort();
    serving.abort();
    await Promise.all(work);
  }
}

/** Resolves with the job's exit code, or with null if this rank was never told it. */
export async function testNetwork(options: NetworkOptions): Promise<ExitCode | null> {
  const { launch, deadline, signal, conclude } = options;
  const first =
    launch.rank === 0
      ? await lead(options)
      : await findFirstRank(launch, within(signal, deadline * CALLING_SHARE).signal);
  if (typeof first === 'number') return first;
  if ('stream' in first) return takePart(first, { ...options, signal: within(signal, deadline).signal });
  if (signal.aborted) return null;
  const findings = [judgeStranded(launch, nodeName(process.env), first)];
  return conclude(
    reportOf({
      launch,
      nodes: [],
      findings,
      allReduce: null,
      notes: [],
      wasInterrupted: false,
      exchangeMs: 0,
    }),
  );
}
