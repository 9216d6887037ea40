// Finds what the failures of many jobs follow, beyond chance: a node, one GPU, a driver version, a GPU model or a date.
import { groupBy } from '../../model/group-by';
import { binomialTail, chanceOfAtLeast, excessOf, type Stratum } from './exact-test';
import type { JobRecord } from './job';
import { didNotFit, failedOfMachine, mayHaveFailedOfMachine } from './machine-faults';

/** How often a history with no bad node may show one: half of the 1 in 100 that is promised, since real jobs are not independent. */
const FALSE_ALARMS = 0.005;
const GROUPS_TESTED = 8;
const MOST_PATTERNS = 16;

type Jobs = readonly JobRecord[];
type HasFailed = (job: JobRecord) => boolean;

interface Group {
  kind: 'node' | 'driver' | 'model' | 'since' | 'day';
  value: string;
  jobs: Jobs;
}

export interface Pattern extends Group {
  failures: Jobs;
  elsewhere: { jobs: number; failures: number };
  /** Of a pattern this strong in any group of its kind, if failures fall at random. */
  chance: number;
  /** Nodes that ran just the same jobs, and so cannot be told from this one. */
  twins: string[];
  /** It may be one broken script that was submitted again and again, so it accuses nobody. */
  isOneScript: boolean;
}

export interface GpuPattern {
  gpu: number | null;
  device: string | null;
  failures: Jobs;
  /** How many failures name any GPU. */
  named: number;
  chance: number;
}

function nodeGroups(jobs: Jobs): Group[] {
  const byNode = new Map<string, JobRecord[]>();
  for (const job of jobs)
    for (const host of job.hosts) (byNode.get(host) ?? byNode.set(host, []).get(host))?.push(job);
  return [...byNode].map(([value, own]) => ({ kind: 'node', value, jobs: own }));
}

/** The group with the least chance, if that is beyond chance. `tests` is how many such searches are made. */
function strongest(
  groups: Iterable<Group>,
  jobs: Jobs,
  hasFailed: HasFailed,
  tests: number,
): Pattern | undefined {
  const failed = new Set(jobs.filter(hasFailed));
  if (failed.size < 2) return undefined;
  const totals = new Map<number, { jobs: number; failures: number }>();
  for (const [size, own] of groupBy(jobs, ({ hosts }) => hosts.length))
    totals.set(size, { jobs: own.length, failures: own.filter((job) => failed.has(job)).length });

  let count = 0;
  let leaders: { group: Group; failures: Jobs; strata: Stratum[]; excess: number }[] = [];
  for (const group of groups) {
    count++;
    const failures = group.jobs.filter((job) => failed.has(job));
    if (failures.length < 2) continue;
    const strata = [...groupBy(group.jobs, ({ hosts }) => hosts.length)].map(([size, { length }]) => ({
      jobs: 0,
      failures: 0,
      ...totals.get(size),
      inGroup: length,
    }));
    leaders.push({ group, failures, strata, excess: excessOf(failures.length, strata) });
    leaders = leaders.sort((a, b) => b.excess - a.excess).slice(0, GROUPS_TESTED);
  }
  const [best] = leaders
    .map((each) => ({ ...each, chance: chanceOfAtLeast(each.failures.length, each.strata) * count * tests }))
    .sort((a, b) => a.chance - b.chance);
  if (!best || best.chance > FALSE_ALARMS) return undefined;
  const { group, failures, chance } = best;
  const elsewhere = { jobs: jobs.length - group.jobs.length, failures: failed.size - failures.length };
  return { ...group, failures, elsewhere, chance, twins: [], isOneScript: false };
}

function* dateGroups(jobs: Jobs, hasFailed: HasFailed): Generator<Group> {
  const days = [...groupBy(jobs, ({ day = '' }) => day)].sort(([a], [b]) => (a < b ? -1 : 1));
  const inOrder = days.flatMap(([, own]) => own);
  let start = 0;
  for (const [value, own] of days) {
    // A day with no failure still counts as one that was tried.
    const isWorthTesting = own.some(hasFailed);
    yield { kind: 'since', value, jobs: isWorthTesting ? inOrder.slice(start) : [] };
    yield { kind: 'day', value, jobs: own };
    start += own.length;
  }
}

/** The driver version, GPU model or date that the failures of several nodes follow best. */
function strongestOther(jobs: Jobs, hasFailed: HasFailed, tests: number): Pattern | undefined {
  const patterns = (['driver', 'model', 'day'] as const).flatMap((kind) => {
    const known = jobs.filter((job) => job[kind] !== undefined);
    const groups =
      kind === 'day'
        ? dateGroups(known, hasFailed)
        : [...groupBy(known, (job) => job[kind] ?? '')].map(([value, own]) => ({ kind, value, jobs: own }));
    return strongest(groups, known, hasFailed, 3 * tests) ?? [];
  });
  const sharesNoNode = ({ failures }: Pattern) =>
    nodeGroups(failures).every((node) => node.jobs.length < failures.length);
  return patterns.filter(sharesNoNode).sort((a, b) => a.chance - b.chance)[0];
}

const allAlike = (jobs: Jobs, keyOf: (job: JobRecord) => unknown) => new Set(jobs.map(keyOf)).size === 1;

/** The same error at the same place, from a script that ran on no other node, or in an unbroken series of jobs. */
function isOneScript({ failures, jobs: there }: Pattern, jobs: Jobs): boolean {
  const [first] = failures;
  if (!first || failures.some(failedOfMachine)) return false;
  const own = new Set(there);
  const others = jobs.filter((job) => !own.has(job));
  const ranOnlyThere = (key: 'name' | 'opening') =>
    first[key] !== undefined &&
    allAlike(failures, (job) => job[key]) &&
    others.some((job) => job[key] !== undefined) &&
    !others.some((job) => job[key] === first[key] && job.files.length + Number(key === 'name') > 0);
  if (!allAlike(failures, ({ code, finding, name }) => [code, finding?.frame?.split(':')[0], name].join()))
    return false;
  const start = jobs.indexOf(first);
  return (
    ranOnlyThere('name') ||
    ranOnlyThere('opening') ||
    failures.every((job, index) => jobs[start + index] === job)
  );
}

/** Where nodes always ran together, the one that the errors themselves name comes first. */
function withTwins(pattern: Pattern, jobs: Jobs): Pattern {
  const alike = nodeGroups(pattern.jobs).filter((node) => node.jobs.length === pattern.jobs.length);
  const jobCounts = new Map(nodeGroups(jobs).map((node) => [node.value, node.jobs.length]));
  const names = alike.map(({ value }) => value).filter((name) => jobCounts.get(name) === pattern.jobs.length);
  const named = names.find(
    (name) =>
      pattern.failures.filter(({ finding }) => finding?.host === name).length >
      0.75 * pattern.failures.length,
  );
  return named === undefined
    ? { ...pattern, twins: names.filter((name) => name !== pattern.value) }
    : { ...pattern, value: named };
}

function nextPattern(jobs: Jobs, kinds: readonly HasFailed[]): Pattern | undefined {
  const found = kinds.flatMap((hasFailed) => {
    const node = strongest(nodeGroups(jobs), jobs, hasFailed, kinds.length);
    const other = strongestOther(jobs, hasFailed, kinds.length);
    if (!other) return node ?? [];
    // A node that stands out even among the jobs of that driver, model or date is the better answer.
    const standsOut = strongest(nodeGroups(other.jobs), other.jobs, hasFailed, kinds.length);
    return node && (standsOut || node.chance < other.chance) ? node : other;
  });
  const [best = strongestOther(jobs, didNotFit, 1)] = found.sort((a, b) => a.chance - b.chance);
  return best?.kind === 'node' ? { ...withTwins(best, jobs), isOneScript: isOneScript(best, jobs) } : best;
}

/** A model that one job's log names holds for its node's other jobs too. */
function withModels(jobs: Jobs): Jobs {
  const models = new Map(
    jobs.flatMap(({ hosts: [host], model }) => (model === undefined ? [] : [[host, model] as const])),
  );
  return jobs.map((job) =>
    job.model === undefined && models.has(job.hosts[0]) ? { ...job, model: models.get(job.hosts[0]) } : job,
  );
}

/** Takes jobs in the order of their ids. The jobs of each pattern are set aside before the next is looked for. */
export function findPatterns(all: Jobs): Pattern[] {
  // A job that failed and left no log could count on either side.
  let jobs = withModels(
    all.filter(
      ({ hosts, outcome, files, code }) =>
        hosts.length > 0 && (outcome !== 'failed' || files.length > 0 || code !== null),
    ),
  );
  // A program that crashes everywhere must not drown the faults that only a machine can have.
  const certain = jobs.filter(failedOfMachine).length;
  const isMixed = certain > 1 && certain < jobs.filter(mayHaveFailedOfMachine).length;
  const kinds = isMixed ? [mayHaveFailedOfMachine, failedOfMachine] : [mayHaveFailedOfMachine];
  const patterns: Pattern[] = [];
  for (let pattern; patterns.length < MOST_PATTERNS && (pattern = nextPattern(jobs, kinds));) {
    patterns.push(pattern);
    const explained = new Set(pattern.jobs);
    jobs = jobs.filter((job) => !explained.has(job));
  }
  return patterns;
}

/** The GPU that these failures name beyond chance. Never GPU 0, since every job that has one GPU calls it that. */
export function findGpu(failures: Jobs): GpuPattern | undefined {
  const keyOf = ({ finding }: JobRecord) => finding?.device ?? finding?.gpu ?? null;
  const naming = failures.filter((job) => keyOf(job) !== null);
  const [most] = [...groupBy(naming, keyOf).values()].sort((a, b) => b.length - a.length);
  if (!most || keyOf(most[0]) === 0) return undefined;
  const { gpu = null, device = null } = most[0].finding ?? {};
  const choices = most.reduce(
    (least, job) => Math.min(least, Math.max(job.gpuCount, (gpu ?? 0) + 1)),
    Infinity,
  );
  const chance = choices > 1 ? choices * binomialTail(most.length, naming.length, 1 / choices) : 1;
  return chance <= FALSE_ALARMS ? { gpu, device, failures: most, named: naming.length, chance } : undefined;
}
