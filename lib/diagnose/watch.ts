import { setTimeout as sleep } from 'node:timers/promises';
import { Monitor } from '../collect/monitor';
import type { Caller } from '../collect/session';
import { judge } from '../judge/report';
import type { Facts } from '../model/facts/facts';
import type { DiagnoseOptions, Settings } from '../model/options';
import type { Report } from '../model/report';
import { expected, OptionError } from '../options/option-error';
import { resolveOptions } from '../options/settings';
import { parseMilliseconds } from '../options/values';
import { diagnoseFor, LIBRARY_CALLER } from './diagnose';

const DEFAULT_INTERVAL_MS = 5000;
const LISTEN_EVERY_MS = 200;
/** While the driver stays broken, the wait between attempts to start it again doubles from the first to the second. */
const FIRST_RESTART_WAIT_MS = 250;
const LONGEST_RESTART_WAIT_MS = 30_000;
/** Each attempt on a driver that has trapped a process in the kernel may leave one more there. */
const WAIT_AFTER_STUCK_MS = 600_000;

export interface WatchOptions extends Omit<DiagnoseOptions, 'level' | 'durationMs' | 'signal'> {
  /** The time between readings. Default 5 s. An Xid is reported without waiting for the next one. */
  intervalMs?: number;
  /** Aborting ends the iteration, without an error. */
  signal?: AbortSignal;
  level?: 'passive';
}

/** What must differ for a report to be news. Summaries are left out, since they hold readings that always move. */
function stateOf({ verdict, findings }: Report): string {
  const each = findings.map(({ code, severity, blame, device }) => [code, severity, blame, device].join());
  return [verdict, ...each.sort()].join('\n');
}

/** Resolves when the next reading is due, an Xid has been raised, or the watch has ended. */
async function waitForRound(monitor: Monitor, intervalMs: number, signal: AbortSignal): Promise<void> {
  const due = performance.now() + intervalMs;
  do {
    const waitMs = Math.min(LISTEN_EVERY_MS, Math.max(0, due - performance.now()));
    await sleep(waitMs, null, { signal }).catch(() => null);
  } while (!(await monitor.takeXids()) && !signal.aborted && performance.now() < due);
}

/** Gives a report for every round. A whole passive check is made first, and again while the driver is broken. */
async function* rounds(
  caller: Caller,
  settings: Settings,
  intervalMs: number,
  hooks: Pick<DiagnoseOptions, 'onProgress'> & { signal: AbortSignal },
): AsyncGenerator<Report> {
  const { signal } = hooks;
  let monitor: Monitor | undefined;
  let restartWaitMs = 0;
  try {
    while (!signal.aborted) {
      const stuck = monitor ? !(await monitor.close()) : false;
      const checked = await diagnoseFor(caller, settings, hooks);
      monitor = await Monitor.start(settings, caller, checked.facts as Facts, signal, monitor);
      const waitMs = stuck || monitor.foundStuckProcess ? WAIT_AFTER_STUCK_MS : restartWaitMs;
      const restartAt = performance.now() + waitMs;
      restartWaitMs = Math.min(Math.max(FIRST_RESTART_WAIT_MS, 2 * restartWaitMs), LONGEST_RESTART_WAIT_MS);
      yield judge(settings, monitor.snapshot(), checked.durationMs);

      do {
        await waitForRound(monitor, intervalMs, signal);
        const began = performance.now();
        if (await monitor.read())
          yield judge(settings, monitor.snapshot(), Math.round(performance.now() - began));
        if (!monitor.needsRestart) restartWaitMs = 0;
        signal.throwIfAborted();
      } while (!monitor.needsRestart || performance.now() < restartAt);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await monitor?.close();
  }
}

async function* changesIn(reports: AsyncIterable<Report>, signal: AbortSignal): AsyncGenerator<Report, void> {
  let lastState: string | undefined;
  for await (const report of reports) {
    if (signal.aborted) return;
    const state = stateOf(report);
    if (state !== lastState) yield report;
    lastState = state;
  }
}

/**
 * Gives a passive report at once, and then another whenever the verdict or the findings change. It opens no
 * context, so a GPU that your own model fills stays ready. It ends on abort or `break`. Throws on a bad option.
 *
 * @example
 * for await (const report of watch({ signal })) ready = report.verdict === 'ready';
 */
export function watch(options: WatchOptions = {}): AsyncIterableIterator<Report> {
  if (typeof options !== 'object' || (options as unknown) === null)
    throw expected('options', 'an object', options);
  const { intervalMs = DEFAULT_INTERVAL_MS, ...checkOptions } = options;
  const { settings, job } = resolveOptions({ ...checkOptions, level: options.level ?? 'passive' });
  if (settings.level !== 'passive')
    throw new OptionError('level', 'must be passive, since watch opens no context');
  const interval = parseMilliseconds('intervalMs', intervalMs);

  const ended = new AbortController();
  const { signal } = ended;
  if (options.signal?.aborted) ended.abort();
  options.signal?.addEventListener('abort', () => ended.abort(), { signal });
  const everyRound = rounds({ ...LIBRARY_CALLER, job }, settings, interval, {
    signal,
    onProgress: options.onProgress,
  });
  const changes = changesIn(everyRound, signal);
  // A generator that waits at a `yield` runs no code of its own, so an abort must end it from outside.
  signal.addEventListener('abort', () => void changes.return());
  return {
    next: () => changes.next(),
    return() {
      ended.abort();
      return changes.return();
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
