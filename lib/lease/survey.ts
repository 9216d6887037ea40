// The first look at the machine, which opens no context: which GPUs could ever serve a request.
import type { Caller } from '../collect/session';
import { diagnoseFor } from '../diagnose/diagnose';
import { exitCodeOf } from '../judge/exit-code';
import { judge } from '../judge/report';
import type { Facts } from '../model/facts/facts';
import type { Settings } from '../model/options';
import type { Report } from '../model/report';
import { resolveOptions, type ExitPolicy } from '../options/settings';
import { onAbort } from './on-abort';

interface Survey {
  report: Promise<Report>;
  stopper: AbortController;
  callers: number;
}

const underWay = new Map<string, Survey>();

/** A passive report. Requests that arrive while one is being made share it, so that hundreds start no more workers than one. */
export async function survey(
  { jobParent, interrupt }: Caller,
  { stepTimeoutMs, timeoutMs }: Settings,
  signal: AbortSignal | undefined,
): Promise<Report> {
  signal?.throwIfAborted();
  const key = JSON.stringify([stepTimeoutMs, timeoutMs, process.env.CUDA_VISIBLE_DEVICES]);
  const start = (): Survey => {
    const stopper = new AbortController();
    const settings = { ...resolveOptions({ level: 'passive' }).settings, stepTimeoutMs, timeoutMs };
    const caller = { findsPrograms: false, jobParent, interrupt };
    return { report: diagnoseFor(caller, settings, stopper), stopper, callers: 0 };
  };
  const shared = underWay.get(key) ?? start();
  underWay.set(key, shared);
  shared.callers++;
  let stopListening = (): void => undefined;
  try {
    await new Promise((resolve, reject) => {
      stopListening = onAbort(signal, () => resolve(null));
      shared.report.then(resolve, reject);
    });
    signal?.throwIfAborted();
    return await shared.report;
  } finally {
    stopListening();
    if (--shared.callers === 0) {
      underWay.delete(key);
      shared.stopper.abort();
      await shared.report.catch(() => null);
    }
  }
}

export interface Prospects {
  /** The survey, judged by those needs of the request that can be read without touching a GPU. */
  report: Report;
  /** The best first. Null if the machine as a whole does not meet the request. */
  candidates: string[] | null;
}

const judged = new WeakMap<Report, Map<string, Report>>();

/** Requests that share a survey mostly have the same needs, and judging it for each would hold up the event loop. */
function judgedBy(needs: Settings, surveyed: Report): Report {
  const reports = judged.get(surveyed) ?? new Map<string, Report>();
  const key = JSON.stringify(needs);
  const report = reports.get(key) ?? judge(needs, surveyed.facts as Facts, surveyed.durationMs);
  judged.set(surveyed, reports.set(key, report));
  return report;
}

export function prospectsOf(surveyed: Report, settings: Settings, { failOn }: ExitPolicy): Prospects {
  const { device, minGpus, minCuda, minCapability, pick, force, only, skip, minMemoryBytes } = settings;
  const needs = { ...surveyed.options, device, minGpus, minCuda, minCapability, pick, force, only, skip };
  const report = judgedBy(needs, surveyed);
  if (exitCodeOf(report, { strict: false, failOn }) !== 0) return { report, candidates: null };
  const has = (gpu: string, wanted: string) =>
    report.checks.some(({ device: id, status }) => id === gpu && status === wanted);
  const candidates = report.devices
    .filter(({ id, chosen }) => chosen && !has(id, 'fail'))
    // Memory that is in use now may be free by the request's turn.
    .filter(({ memoryBytes }) => (memoryBytes ?? Infinity) >= (minMemoryBytes ?? 0))
    .map(({ id }) => id)
    .sort((a, b) => Number(has(a, 'warn')) - Number(has(b, 'warn')));
  return { report, candidates };
}
