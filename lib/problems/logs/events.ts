// Turns what the scans kept into events: each message once, with its run, time and rank, and what became of the program.
import { BOOTS_OF_A_RECURRING_FAULT } from '../hardware/xid-policy';
import { DRIVER_DOWN, GPU_DOWN } from '../causes';
import { lastRunHasBegun, wentOnAfter } from './ending';
import { dateIn, rankIn, rankOfFile, timeIn } from './prefixes';
import { PRESENT, type MessageKind, type Place, type Repeats, type Sighting } from './recorder';
import type { Clue, Meaning, Weight } from './rule';
import type { ScannedLog } from './scanner';

/** A place in one of several logs. */
export interface Located extends Place {
  log: ScannedLog;
  logIndex: number;
  time: string | null;
  rank: number | null;
}

/**
 * - `fatal`: nothing shows that the program went on.
 * - `recurring`: a fault of earlier boots that keeps coming back.
 * - `warning`: its own line says that the program went on.
 * - `outlived`: the rest of the log does.
 */
export type Outcome =
  'fatal' | 'recurring' | 'warning' | 'outlived' | 'earlier-run' | 'earlier-boot' | 'resolved';

export interface LogEvent extends Located {
  meaning: Meaning;
  weight: Weight;
  precedence: number;
  repeats: Repeats;
  outcome: Outcome;
  /** As the line spells it. */
  date: string | null;
  /** For a timeout, every rank that reported it. */
  ranks: Set<number>;
  clue: (name: Clue) => Place | undefined;
}

export const isFatal = ({ outcome }: LogEvent): boolean => outcome === 'fatal' || outcome === 'recurring';
export const isPast = ({ outcome }: LogEvent): boolean =>
  ['outlived', 'earlier-run', 'earlier-boot', 'resolved'].includes(outcome);

/** Within a log by position. Between logs by time stamp, or else by their names. */
export function compareOrder(a: Located, b: Located): number {
  if (a.logIndex === b.logIndex) return a.offset - b.offset;
  if (a.time === null || b.time === null || a.time === b.time) return a.logIndex - b.logIndex;
  return a.time < b.time ? -1 : 1;
}

export function locate(place: Place, log: ScannedLog, logIndex: number): Located {
  const { line, lineByReturns, offset, passage } = place;
  return {
    line,
    lineByReturns,
    offset,
    passage,
    log,
    logIndex,
    time: timeIn(passage),
    rank: rankIn(passage) ?? rankOfFile(log.file),
  };
}

function outcomeInBoot(log: ScannedLog, { kind: { meaning }, period }: Sighting): Outcome | null {
  if (log.isBugReport ? period !== PRESENT : period < log.lastBoot) {
    const recurs =
      GPU_DOWN.includes(meaning.code) && (log.bootsWith.get(meaning.code) ?? 0) >= BOOTS_OF_A_RECURRING_FAULT;
    return recurs ? 'recurring' : 'earlier-boot';
  }
  if (DRIVER_DOWN.includes(meaning.code) && log.clues.has('nvidia-smi-answered')) return 'resolved';
  // A bug report is about the GPUs, and the kernel's log tells of any process that was ever killed.
  return log.isBugReport && meaning.code === 'host-oom' ? 'outlived' : null;
}

function outcomeInRun(log: ScannedLog, { kind: { meaning }, period, lastOffset }: Sighting): Outcome | null {
  const runsSince = log.lastRun.number - period;
  if (runsSince > 1 || (runsSince === 1 && lastRunHasBegun(log))) return 'earlier-run';
  return !GPU_DOWN.includes(meaning.code) && isError(meaning) && wentOnAfter(log, lastOffset)
    ? 'outlived'
    : null;
}

const isError = ({ weight, survived }: Meaning) => weight !== 'warning' && weight !== 'aside' && !survived;

function eventOf(
  logs: readonly ScannedLog[],
  logIndex: number,
  log: ScannedLog,
  sighting: Sighting,
): LogEvent {
  const { meaning, isFromKernel, precedence, repeats } = sighting.kind;
  const located = locate(sighting, log, logIndex);
  const over = (isFromKernel || log.isBugReport ? outcomeInBoot : outcomeInRun)(log, sighting);
  const clue = (name: Clue) => {
    const near = sighting.tracebackClues.get(name);
    if (near) return (rankIn(near.passage) ?? located.rank) === located.rank ? near : undefined;
    // The files of one job share the clues of their last runs, as its stdout and its stderr do.
    const others = sighting.runClues === log.clues ? logs.map(({ clues }) => clues) : [];
    return [sighting.runClues, ...others].find((clues) => clues.has(name))?.get(name);
  };
  const outcome =
    over === 'recurring' && !isError(meaning)
      ? 'earlier-boot'
      : (over ?? (isError(meaning) ? 'fatal' : 'warning'));
  return {
    ...located,
    meaning,
    weight: meaning.weight ?? 'error',
    precedence,
    repeats,
    outcome,
    date: dateIn(sighting.passage),
    ranks: sighting.ranks,
    clue,
  };
}

function sightingsOf({ latest, present }: MessageKind): Sighting[] {
  return [present ?? [], latest ?? []].flat();
}

/** In the order of their names, so that the order in which the logs were given changes nothing. */
export function inNameOrder(logs: readonly ScannedLog[]): ScannedLog[] {
  const keyOf = ({ file }: ScannedLog) =>
    (file ?? '').replace(/\d+/g, (digits) => digits.padStart(12, '0')) + `\0${file ?? ''}`;
  return logs.toSorted((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));
}

export function eventsOf(logs: readonly ScannedLog[]): LogEvent[] {
  return logs
    .flatMap((log, logIndex) =>
      log.kinds.flatMap(sightingsOf).map((sighting) => eventOf(logs, logIndex, log, sighting)),
    )
    .filter(
      ({ meaning: { given, barring }, clue }) => (!given || clue(given)) && !(barring && clue(barring)),
    );
}
