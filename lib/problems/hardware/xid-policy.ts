// How much an Xid matters. Every command asks here, and docs/xids.md gives the rules with their sources.
import type { XidLine } from '../../model/facts/kernel-log';
import { SEVERITIES, type Severity } from '../../model/finding';
import { describeSxid, describeXid, isFatalToFabric, type Xid, type XidKind } from './xids';

/** Azure's node health checks fail a node on the last 2 hours, and gpud looks back 3 days. */
export const FRESH_SECONDS = 2 * 3600;
const RECENT_SECONDS = 3 * 24 * 3600;
/** gpud asks for an inspection once two reboots have not cured an Xid. */
export const BOOTS_OF_A_RECURRING_FAULT = 3;
const BURST_SECONDS = 60;

export interface XidOccurrence extends Pick<XidLine, 'number' | 'text' | 'nvswitch'> {
  /** Absent for an Xid that was raised during the test or job in question, so that no reset can lie between. */
  ageSeconds?: number;
  /** Set for an Xid of an earlier boot: in how many boots, this one included, the GPU has raised it. */
  boots?: number;
}

/** What is known of the GPU now, or for an SXid of all GPUs. Whatever was not read is left out. */
export interface GpuState {
  /** Only one of its MIG instances is ours. */
  mig?: boolean;
  /** Whether the driver asks for a reset or a reboot. */
  needsRecovery?: boolean;
  /** The driver lists it, and none of its readings has failed. */
  answers?: boolean;
  runsKernels?: boolean;
  eccCountersClear?: boolean;
  /** Whether each NVLink is active, by its number. */
  nvlinks?: readonly boolean[];
}

export interface JudgedXid extends Xid {
  /** For the machine, and so for its next job. */
  severity: Severity;
  /** For a job that was running on the GPU. It differs where the Xid ends the job and leaves the GPU healthy. */
  severityForJob: Severity;
  /** What shows that the GPU has recovered since. */
  recovery: string | null;
}

/** At the moment when an Xid is raised. A kind that is listed earlier is the likelier cause of a later one. */
const SEVERITIES_BY_KIND: Record<XidKind, { machine: Severity; job: Severity }> = {
  fault: { machine: 'fail', job: 'fail' },
  contained: { machine: 'fail', job: 'fail' },
  recovery: { machine: 'fail', job: 'fail' },
  uncertain: { machine: 'warn', job: 'warn' },
  application: { machine: 'info', job: 'fail' },
  unknown: { machine: 'info', job: 'warn' },
  wear: { machine: 'info', job: 'warn' },
  harmless: { machine: 'info', job: 'info' },
  follower: { machine: 'info', job: 'info' },
};
const KINDS = Object.keys(SEVERITIES_BY_KIND);

/** The GPU or switch itself went wrong, whatever has become of it since. */
export function isFault({ kind }: Xid): boolean {
  return kind === 'fault' || kind === 'contained';
}

/** Whether it is worth testing the GPUs when a job has failed after this Xid. */
export function mayHaveEndedJob({ kind, severityForJob }: JudgedXid): boolean {
  return severityForJob !== 'info' && kind !== 'wear';
}

function linksAreUp({ text, nvswitch }: XidOccurrence, { nvlinks = [] }: GpuState): boolean {
  // A switch numbers its own ports, which says nothing of the GPUs' links.
  const named = nvswitch ? undefined : nvlinks[Number(/\blink (\d+)/i.exec(text)?.[1])];
  return named ?? (nvlinks.length > 0 && nvlinks.every(Boolean));
}

function signOfRecovery({ code }: Xid, occurrence: XidOccurrence, state: GpuState): string | null {
  if (state.needsRecovery) return null;
  if (occurrence.nvswitch)
    return !isFatalToFabric(occurrence.number) && linksAreUp(occurrence, state)
      ? "every GPU's NVLinks are up now"
      : null;
  if (state.needsRecovery === false) return 'the driver no longer requests a reset or reboot';
  if (code === 'ecc-uncorrectable' && state.eccCountersClear) return 'its ECC counters are clear now';
  if (code === 'nvlink-error' && linksAreUp(occurrence, state)) return 'the link is up now';
  if (state.runsKernels) return 'it runs kernels now';
  const silencesGpu = code === 'gpu-fell-off-bus' || code === 'gsp-failure' || code === 'gpu-hardware-fault';
  return silencesGpu && state.answers ? 'it answers the driver now' : null;
}

function severityNow(xid: Xid, { ageSeconds, boots }: XidOccurrence, recovered: boolean): Severity {
  const whenRaised = SEVERITIES_BY_KIND[xid.kind].machine;
  if (ageSeconds === undefined || whenRaised === 'info') return whenRaised;
  const recent = ageSeconds <= RECENT_SECONDS;
  if (boots !== undefined)
    return isFault(xid) && (recent || boots >= BOOTS_OF_A_RECURRING_FAULT) ? 'warn' : 'info';
  if (!recent || (recovered && !isFault(xid))) return 'info';
  return recovered || xid.kind === 'contained' || ageSeconds > FRESH_SECONDS ? 'warn' : whenRaised;
}

export function judgeXid(occurrence: XidOccurrence, state: GpuState = {}): JudgedXid {
  const { number, text, nvswitch, ageSeconds } = occurrence;
  let xid = nvswitch ? describeSxid(number, text) : describeXid(number, text);
  // After a fatal NVLink error the driver asks for a reset, which settles what an NVML event leaves open.
  if (xid.kind === 'uncertain' && state.needsRecovery) xid = describeXid(number, 'Fatal');
  // These stay within one MIG instance. Had it been ours, our own work would have failed and said so.
  if (state.mig && ageSeconds === undefined && (xid.kind === 'contained' || xid.kind === 'application'))
    return { ...xid, severity: 'info', severityForJob: 'info', recovery: null };

  const { machine, job } = SEVERITIES_BY_KIND[xid.kind];
  const recovery =
    ageSeconds === undefined || machine === 'info' ? null : signOfRecovery(xid, occurrence, state);
  return { ...xid, severity: severityNow(xid, occurrence, recovery !== null), severityForJob: job, recovery };
}

type Aged = JudgedXid & Pick<XidOccurrence, 'ageSeconds'>;

/** Takes Xids in time order. Returns the most severe, and among equals the first of the latest burst. */
export function decidingXid<Judged extends Aged>(xids: readonly Judged[]): Judged | undefined {
  const rank = (xid: Aged) =>
    KINDS.length * SEVERITIES.indexOf(xid.severity) + (isFault(xid) ? 0 : KINDS.indexOf(xid.kind));
  const mostSevere = Math.min(...xids.map(rank));
  const candidates = xids.filter((xid) => rank(xid) === mostSevere);
  const latest = candidates.at(-1)?.ageSeconds ?? 0;
  return candidates.find(({ ageSeconds = 0 }) => ageSeconds - latest <= BURST_SECONDS);
}

/**
 * What one GPU or switch raised during a test or a job, each number once. The kernel log and NVML's events
 * report the same Xids, and the log is believed, since only its lines say whether an error was fatal.
 */
export function judgeRaised(
  logged: readonly (XidLine & { line: string })[],
  reportedByNvml: readonly number[],
  state: GpuState,
): (JudgedXid & { line: string | null })[] {
  const numbers = new Set([...logged.map(({ number }) => number), ...reportedByNvml]);
  return [...numbers].map((number) => {
    const lines = logged
      .filter((each) => each.number === number)
      .map(({ text, nvswitch, line }) => ({ ...judgeXid({ number, text, nvswitch }, state), line }));
    return decidingXid(lines) ?? { ...judgeXid({ number, text: '' }, state), line: null };
  });
}
