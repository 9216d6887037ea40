// The checks' results in plain words, by the subject and the topic that the stage table gives each check.
import type { Severity } from '../model/finding';
import { groupBy } from '../model/group-by';
import type { CheckResult, Report } from '../model/report';
import { STAGES, type Subject } from '../model/stages';
import { namesOf } from './finding-groups';
import { describeRendering } from './rendering';
import type { Mark, Row } from './row';

interface Description {
  label: string;
  /** What was found to be in order, from the subject's own checks. */
  passed?: (checks: CheckResult[], report: Report) => string[];
  /** Whether that is still worth saying under a problem. */
  isShownInTrouble?: true;
  /** Whether it is in order only if at least as many of its checks passed as gave no answer. */
  needsMost?: true;
  /** What to say if this machine has nothing of the kind. Without it, a subject that has no news has no line. */
  absent?: string;
}

const hasPassed = ({ status }: CheckResult) => status === 'pass';
const gaveNoAnswer = ({ status, skipReason }: CheckResult) =>
  status === 'error' || (status === 'skip' && skipReason !== 'not-applicable');
const summariesOfPassed = (checks: CheckResult[]) => checks.filter(hasPassed).map(({ summary }) => summary);

function describeDriver(checks: CheckResult[], { host: { driverVersion, cudaVersion } }: Report): string[] {
  if (driverVersion === null && !checks.some(hasPassed)) return [];
  return [`version ${driverVersion ?? 'unknown'}${cudaVersion ? `, for CUDA up to ${cudaVersion}` : ''}`];
}

/** About two lines of the screen. */
const MOST_PROGRAM_CHARACTERS = 110;
const PROGRAMS_NAMED = 3;

/** A check that has passed names its programs in its summary. Where those are long, a few names must do. */
function describePrograms(checks: CheckResult[], { programs = [] }: Partial<Report>): string[] {
  const summaries = summariesOfPassed(checks);
  const fitting = programs.filter(({ devices }) => devices.some(({ fits }) => fits));
  if (summaries.join('; ').length <= MOST_PROGRAM_CHARACTERS || fitting.length === 0) return summaries;
  const names = fitting.slice(0, PROGRAMS_NAMED).map(({ name }) => name);
  const more = fitting.length > names.length ? ` and ${fitting.length - names.length} more` : '';
  const tried = fitting.filter((program) => program.tried).length;
  const how =
    tried === 0 ? 'read, not run' : tried === fitting.length ? 'tried' : `${tried} tried, the rest only read`;
  return [`${names.join(', ')}${more} (${how})`];
}

/** In the order of the screen. Only the first stands above the GPUs. */
const SUBJECTS: Record<Exclude<Subject, 'gpus'>, Description> = {
  driver: { label: 'Driver', passed: describeDriver, isShownInTrouble: true, absent: 'not tested' },
  links: { label: 'Links', passed: summariesOfPassed },
  health: {
    label: 'Health',
    passed: (checks) => [
      checks.some(gaveNoAnswer) ? 'no fault in what was read' : 'no reading shows a fault',
    ],
    needsMost: true,
    absent: 'this machine gives no readings',
  },
  host: { label: 'Host' },
  programs: {
    label: 'Programs',
    passed: describePrograms,
    isShownInTrouble: true,
    absent: 'none that uses a GPU was found; --program names one',
  },
  rendering: {
    label: 'Rendering',
    passed: (checks, report) => describeRendering(checks.filter(hasPassed), report),
  },
  needs: {
    label: 'Needs',
    passed: (checks) => [`met: ${[...new Set(checks.filter(hasPassed).map(topicOf))].join(', ')}`],
  },
};

/** A report that another release saved may hold checks that this one does not know. */
function stageOf({ id }: CheckResult): { subject: Subject; topic: string } {
  return STAGES.find((stage) => stage.id === id) ?? { subject: 'host', topic: id };
}

function topicOf(check: CheckResult): string {
  return stageOf(check).topic;
}

function checksOf({ checks }: Report, subject: Subject): CheckResult[] {
  return checks.filter((check) => stageOf(check).subject === subject);
}

/** Leads a text with the GPUs that it is about, unless they are all that were chosen. */
function withGpus(text: string, about: { device: string | null }[], { devices }: Report): string {
  const isEverywhere = devices.every(
    ({ id, chosen }) => !chosen || about.some(({ device }) => device === id),
  );
  const where = isEverywhere ? '' : namesOf(devices, about);
  return where ? `${where}: ${text}` : text;
}

/**
 * The worst problem among the checks. The findings say how much it weighs: a failure on a GPU that the job can do
 * without is only a warning, and on one that was not chosen only a note.
 */
function troubleIn(checks: CheckResult[], report: Report): { mark: Mark; text: string } | undefined {
  const weighs = (severity: Severity) => (check: CheckResult) =>
    report.findings.some(
      (found) =>
        found.severity === severity &&
        (found.device === null || found.device === (check.device ?? found.device)),
    );
  const failed = checks.filter(({ status }) => status === 'fail');
  const problems = [...failed, ...checks.filter(({ status }) => status === 'warn')];
  const decisive = failed.find(weighs('fail'));
  const worst = decisive ?? problems.find(weighs('warn')) ?? problems.find(weighs('fail'));
  if (!worst) return undefined;
  // A check of the whole machine names its GPU only in its finding.
  const about = [...checks, ...report.findings].filter(({ summary }) => summary === worst.summary);
  return { mark: decisive ? 'fail' : 'warn', text: withGpus(worst.summary, about, report) };
}

function countKinds(checks: CheckResult[]): number {
  return new Set(checks.map(({ id }) => id)).size;
}

/** The line of one subject, and whether it already tells that some of its checks did not run. */
function describe(report: Report, subject: keyof typeof SUBJECTS): { row: Row; coversUntested: boolean } {
  const { label, passed, absent, isShownInTrouble, needsMost } = SUBJECTS[subject];
  const checks = checksOf(report, subject);
  const [passes, gaps] = [checks.filter(hasPassed), checks.filter(gaveNoAnswer)];
  const line = (mark: Mark, texts: string[], coversUntested: boolean) => ({
    row: { mark, label, texts },
    coversUntested,
  });

  const trouble = troubleIn(checks, report);
  if (trouble) {
    const known = (isShownInTrouble && passed?.(checks, report)) || [];
    return line(trouble.mark, [trouble.text, ...known], trouble.mark === 'fail');
  }
  if (passes.length === 0) {
    if (!absent) return line('none', [], false);
    const isAbsent = checks.length > 0 && gaps.length === 0;
    return line('untested', [isAbsent ? absent : 'not tested'], true);
  }
  if (needsMost && countKinds(gaps) > countKinds(passes))
    return line('unread', ['too little was read to tell'], true);
  return line('pass', passed?.(checks, report) ?? [], false);
}

/** What could not be read, and what was not tested where no other line says so already. */
function gapRows(report: Report, covered: Subject[]): Row[] {
  const usable = report.devices.filter(({ state }) => state === 'usable');
  const nothingWorks = report.verdict === 'not-ready' && usable.length === 0;
  const goesWithoutSaying = (check: CheckResult) => {
    const { subject } = stageOf(check);
    if (subject === 'gpus') return !usable.some(({ id }) => id === (check.device ?? id));
    return covered.includes(subject) || (nothingWorks && subject !== 'health');
  };
  const list = (checks: CheckResult[]) => {
    const topics = [...groupBy(checks, topicOf)].map(([topic, same]) => ({
      topic,
      lead: withGpus('', same, report),
    }));
    return [...groupBy(topics, ({ lead }) => lead)].map(
      ([lead, same]) => lead + same.map(({ topic }) => topic).join(', '),
    );
  };
  const gaps = report.checks.filter(gaveNoAnswer);
  const unread = gaps.filter(({ skipReason }) => skipReason === 'unreadable');
  const untested = gaps.filter(
    (check) => !unread.includes(check) && (check.status === 'error' || !goesWithoutSaying(check)),
  );
  return [
    { mark: 'unread', label: 'Not read', texts: list(unread) },
    { mark: 'untested', label: 'Not tested', texts: list(untested) },
  ];
}

/** The lines that stand above and below the GPUs' own. */
export function subjectRows(report: Report): { above: Row[]; below: Row[] } {
  const subjects = Object.keys(SUBJECTS) as (keyof typeof SUBJECTS)[];
  const described = subjects.map((subject) => ({ subject, ...describe(report, subject) }));
  const covered = described.filter(({ coversUntested }) => coversUntested).map(({ subject }) => subject);
  const rows = described.map(({ row }) => row);
  return { above: rows.slice(0, 1), below: [...rows.slice(1), ...gapRows(report, covered)] };
}
