// From the checks' results to the GPUs' states, the findings and the verdict.
import { isFailure, SEVERITIES, type Severity } from '../model/finding';
import { labelOf, type Gpu, type Machine } from '../model/machine';
import type { DeviceState, Verdict } from '../model/report';
import type { CheckId } from '../model/stages';
import { counted, formatDuration } from '../model/units';
import { finding, type KnownFinding } from '../problems/finding';
import { merged } from './merge';
import type { Result } from './run-checks';

export interface Decision {
  verdict: Verdict;
  summary: string;
  findings: KnownFinding[];
  states: Map<string, DeviceState>;
  usable: string[];
}

const NOTICEABLE_WAIT_MS = 1000;

function findingsOn(gpu: Gpu, results: readonly Result[], severity: Severity): KnownFinding[] {
  return results.flatMap(({ findings }) =>
    findings.filter((found) => found.device === gpu.id && found.severity === severity),
  );
}

/** The findings of the programs that cannot use this GPU. */
function misfitsOn(gpu: Gpu, results: readonly Result[]): KnownFinding[] {
  return results.flatMap(({ findings }) =>
    findings.filter(({ unfitProgram, device }) => unfitProgram && concerns([gpu], device)),
  );
}

function lacksAnswer(gpu: Gpu, results: readonly Result[]): boolean {
  return results.some(({ device, blocksReady }) => blocksReady && device === gpu.id);
}

function stateOf(gpu: Gpu, results: readonly Result[]): DeviceState {
  const failures = findingsOn(gpu, results, 'fail');
  if (failures.some(({ blame }) => ['hardware', 'driver', 'undetermined'].includes(blame))) return 'faulty';
  if (
    gpu.occupancy.busy !== null ||
    failures.some(
      ({ code, blame }) => code === 'device-busy' || (blame === 'capacity' && gpu.occupancy.occupied),
    )
  )
    return 'busy';
  return results.some(({ id, device, status }) => id === 'kernels' && device === gpu.id && status === 'pass')
    ? 'usable'
    : 'untested';
}

const OBSTACLE_CODES = {
  platform: 'unsupported-platform',
  addon: 'addon-unavailable',
  limit: 'resource-limit',
  killed: 'check-incomplete',
} as const;

/** Why the check as a whole is incomplete. */
function obstacleFindings({ facts: { obstacle, cutShort }, settings }: Machine): KnownFinding[] {
  if (obstacle) {
    return [
      finding(OBSTACLE_CODES[obstacle.kind], {
        severity: 'warn',
        evidence: obstacle.reason.split('\n').filter((line) => line.trim()),
      }),
    ];
  }
  if (!cutShort) return [];
  const summary =
    cutShort === 'timeout'
      ? `The check ran out of time after ${formatDuration(settings.timeoutMs ?? 0)}`
      : 'The check was interrupted';
  return [
    finding('check-incomplete', {
      severity: 'warn',
      summary,
      ...(cutShort === 'interrupt' && { steps: [] }),
    }),
  ];
}

function readySummary(
  { settings, facts: { lockWait } }: Machine,
  results: readonly Result[],
  selected: readonly Gpu[],
  warnings: number,
): string {
  const gpus = counted(selected.length, 'GPU');
  const outcome =
    settings.level === 'passive'
      ? `Nothing bad was read on ${gpus}, but no kernel ran`
      : `${gpus} passed the ${settings.level} level`;
  const leftOut = new Set(results.flatMap(({ id, isLeftOut }) => (isLeftOut ? id : []))).size;
  const isUnchecked = results.some(({ id, skipReason }) => id === 'programs' && skipReason === 'unreadable');
  const caveats = [
    ...(isUnchecked ? ['a program not checked'] : []),
    ...(leftOut > 0 ? [`${counted(leftOut, 'check')} left out`] : []),
    ...(warnings > 0 ? [counted(warnings, 'warning')] : []),
    ...(lockWait && lockWait.waitedMs >= NOTICEABLE_WAIT_MS
      ? [`a wait of ${formatDuration(lockWait.waitedMs)} for another check`]
      : []),
  ];
  const misfits = selected.flatMap((gpu) => misfitsOn(gpu, results));
  if (misfits.length > 0) {
    const names = [...new Set(misfits.map(({ unfitProgram }) => unfitProgram))].join(' and ');
    const which = selected.length === 1 ? 'it' : misfits.some(({ device }) => device) ? 'them all' : 'them';
    const passed = settings.level === 'passive' ? `No kernel ran on ${gpus}, and` : `${outcome}, but`;
    const use = misfits.every(({ stopsOnlyRendering }) => stopsOnlyRendering) ? 'render on' : 'use';
    return `${passed} ${names} cannot ${use} ${which} (${caveats.join(', ')})`;
  }
  return caveats.length > 0 ? `${outcome}, with ${caveats.join(' and ')}` : outcome;
}

/**
 * The best `count` of them, in their own order: those that gave every answer, then those that the job's programs fit,
 * then those that no other job has been given, then the idle ones, then those with no warning.
 */
function bestOf({ facts }: Machine, gpus: readonly Gpu[], count: number, results: readonly Result[]): Gpu[] {
  const lastIf = (test: (gpu: Gpu) => boolean) => (a: Gpu, b: Gpu) => Number(test(a)) - Number(test(b));
  const byAnswers = lastIf((gpu) => lacksAnswer(gpu, results));
  const byFit = lastIf((gpu) => misfitsOn(gpu, results).some(({ device }) => device !== null));
  const byLease = lastIf(({ id }) => facts.spokenFor?.includes(id) ?? facts.leases?.[id] === 'other');
  const byUse = lastIf((gpu) => gpu.occupancy.occupied === true);
  const byWarnings = lastIf((gpu) => findingsOn(gpu, results, 'warn').length > 0);
  const best = gpus
    .toSorted((a, b) => byAnswers(a, b) || byFit(a, b) || byLease(a, b) || byUse(a, b) || byWarnings(a, b))
    .slice(0, count);
  return gpus.filter((gpu) => best.includes(gpu));
}

/** Whether a result for this device, or for the whole machine, counts towards the verdict on these GPUs. */
function concerns(gpus: readonly Gpu[], device: string | null): boolean {
  return device === null || gpus.some(({ id }) => id === device);
}

/** A fault of a GPU that was not chosen is only information, unless it reaches the chosen ones. */
function severityForChosen(
  { restricted }: Machine,
  chosen: readonly Gpu[],
  found: KnownFinding,
  check: CheckId,
): Severity {
  const stopsCuda = check === 'init';
  // Nobody can choose a lost GPU, so it counts wherever the job was meant to have all of them.
  const isMissed = found.code === 'gpu-fell-off-bus' && !restricted;
  return concerns(chosen, found.device) || stopsCuda || isMissed ? found.severity : 'info';
}

/** A pick hides the other GPUs from the job, so their faults are at most warnings. */
function severityForPicked(
  { gpus, restricted }: Machine,
  picked: readonly Gpu[],
  found: KnownFinding,
): Severity {
  const isOfUnnamedLostGpu = found.device === null && found.code === 'gpu-fell-off-bus';
  if (concerns(picked, found.device) && !isOfUnnamedLostGpu) return found.severity;
  const wasCandidate = !restricted || gpus.some(({ id, chosen }) => chosen && id === found.device);
  if (!wasCandidate) return 'info';
  return isFailure(found) ? 'warn' : found.severity;
}

/** The GPUs that the verdict is about, and the checks' findings, each as severe as it is for a job on those GPUs. */
function selectGpus(
  machine: Machine,
  chosen: Gpu[],
  results: readonly Result[],
): { selected: Gpu[]; found: KnownFinding[] } {
  const { pick } = machine.settings;
  const notFailed = chosen.filter((gpu) => findingsOn(gpu, results, 'fail').length === 0);
  const picked = pick !== null && notFailed.length >= pick ? bestOf(machine, notFailed, pick, results) : null;
  const found = results.flatMap(({ id, findings }) =>
    findings.map((each): KnownFinding => ({
      ...each,
      severity: picked
        ? severityForPicked(machine, picked, each)
        : severityForChosen(machine, chosen, each, id),
    })),
  );
  if (pick !== null && !picked && chosen.length > 0) {
    const summary = `The job needs ${counted(pick, 'usable GPU')}, and this machine has ${notFailed.length}`;
    found.push(finding('requirement-unmet', { summary }));
  }
  return { selected: picked ?? chosen, found };
}

/** A failure makes the machine `not-ready`. Otherwise it is `ready` only if every answer that was needed has come. */
export function decide(machine: Machine, results: readonly Result[]): Decision {
  const { gpus } = machine;
  const chosen = gpus.filter((gpu) => gpu.chosen);
  const { selected, found } = selectGpus(machine, chosen, results);
  const incomplete = obstacleFindings(machine);
  const findings = [...incomplete, ...merged(found, chosen)].sort(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  const states = new Map(gpus.map((gpu) => [gpu.id, stateOf(gpu, results)]));
  const usable = selected
    .filter((gpu) => states.get(gpu.id) === 'usable')
    .filter((gpu) => findingsOn(gpu, results, 'fail').length === 0 && !lacksAnswer(gpu, results))
    .filter((gpu) => !misfitsOn(gpu, results).some(isFailure))
    .map(({ id }) => id);
  const conclude = (verdict: Verdict, device: string | null, text: string): Decision => {
    const gpu = gpus.find(({ id }) => id === device);
    return { verdict, summary: gpu ? `${labelOf(gpu)}: ${text}` : text, findings, states, usable };
  };

  const failure = findings.find(isFailure);
  if (failure) return conclude('not-ready', failure.device, failure.summary);
  if (incomplete[0]) return conclude('unknown', null, incomplete[0].summary);
  const missing = results.find(({ blocksReady, device }) => blocksReady && concerns(selected, device));
  if (missing)
    return conclude('unknown', missing.device, `The ${missing.id} check gave no answer: ${missing.summary}`);
  if (selected.length === 0) return conclude('unknown', null, 'No GPU was tested');
  const warnings = findings.filter(({ severity }) => severity === 'warn').length;
  return conclude('ready', null, readySummary(machine, results, selected, warnings));
}
