import type { Situation } from '../advice/situation';
import type { Finding } from '../model/finding';
import { PROBLEMS, type ProblemCode } from '../problems/catalogue';
import { ASYNCHRONOUS } from '../problems/causes';
import { withAdvice } from '../problems/finding';
import { describeIncident } from '../problems/logs/describe';
import { messagesOfJob, inNameOrder, isPast } from '../problems/logs/messages';
import { findIncidents, type Incident } from '../problems/logs/incidents';
import { originOf } from './origin';
import { describeSilentRanks, withFirstRank } from './ranks';
import type { ScannedLog } from '../problems/logs/recorder';
import { situationOfLog } from './situation';

/** A message in a log. */
export interface LogMessage {
  code: string;
  summary: string;
  /** As it was given, or null for a string or a stream with no name. */
  file: string | null;
  /** Of its first occurrence in the latest run that has it, counted from 1. */
  line: number;
  /** How many times the logs say it. */
  count: number;
}

export interface LogFinding extends Finding, LogMessage {
  /** The catalogue's account of this kind of problem. */
  meaning: string;
  /** The rank that reported it first, where the log says. */
  rank: number | null;
  /** The GPU's number as the program counts, where the log says. */
  gpu: number | null;
  /** Errors that only follow from this one. */
  folded: LogMessage[];
}

export interface KnownLogFinding extends LogFinding {
  code: ProblemCode;
}

const CANNOT_TELL = 'The log cannot tell whether the program or the GPU is at fault. The steps below can.';

/** What is known of a job beside its logs. */
export interface JobFacts {
  /** It ran with blocking launches. */
  sync?: boolean;
  situation?: Situation;
  /** Its GPUs have been tested since, so the log is not the only witness. */
  rechecked?: boolean;
}

function messageOf({ meaning, lead, count }: Incident): LogMessage {
  const { code, summary = PROBLEMS[code].title } = meaning;
  return { code, summary, file: lead.log.file, line: lead.line, count };
}

function findingOf(incident: Incident, logs: readonly ScannedLog[], job: JobFacts): KnownLogFinding {
  const { rank, gpu, notes } = originOf(incident);
  const found = describeIncident(incident, logs, [...notes, describeSilentRanks(incident, logs)]);
  const cannotTell = !job.rechecked && ASYNCHRONOUS.includes(found.code) && found.blame === 'undetermined';
  const evidence = cannotTell ? [...found.evidence, CANNOT_TELL] : found.evidence;
  const steps = found.steps.filter((step) => !job.sync || step !== 'get-true-stack-trace');
  return {
    ...messageOf(incident),
    ...withAdvice({ ...found, evidence, steps }, situationOfLog(incident, job.situation), found.device),
    code: found.code,
    meaning: PROBLEMS[found.code].meaning,
    rank,
    gpu,
    folded: incident.effects.map(messageOf),
  };
}

/** What the logs of one job say, with the primary cause first. */
export function findingsOf(given: readonly ScannedLog[], job: JobFacts = {}): KnownLogFinding[] {
  const logs = inNameOrder(given);
  const messages = messagesOfJob(logs);
  return withFirstRank(findIncidents(messages), messages, logs).map((incident) =>
    findingOf(incident, logs, job),
  );
}

/** For a job that succeeded: that it fell back to the CPU, with the reason if the logs give one. */
export function fallbackIn(given: readonly ScannedLog[], job: JobFacts): KnownLogFinding[] {
  const logs = inNameOrder(given);
  const messages = messagesOfJob(logs).filter((message) => !isPast(message));
  const cause = findingsOf(logs, job).find(({ folded }) =>
    folded.some(({ code }) => code === 'cpu-fallback'),
  );
  return findIncidents(messages.filter(({ meaning }) => meaning.code === 'cpu-fallback'))
    .map((incident) => findingOf(incident, logs, job))
    .map((found) =>
      cause
        ? { ...found, evidence: [...found.evidence, `The reason: ${cause.summary}`], fix: cause.fix }
        : found,
    );
}
