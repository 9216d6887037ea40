// Follows one thing that a job can run out of, and says what its history means.
import { counted, formatBytes, formatDuration } from '../../model/units';
import type { JobUsage } from '../job-report';
import { steadyGrowth, type Growth } from './growth';
import { History, joined, type Stretch } from './history';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

type Resource = JobUsage['resource'];

interface Rules {
  amount: (value: number) => string;
  leastGain: (limit: number) => number;
  /** How far ahead steady growth is trusted, as a share of the time for which it has lasted. */
  foresight: (forMs: number) => number;
  /** For how long growth must have lasted, given the job's age, for a warning and for a crash to be called a leak. */
  warnsAfterMs: (ageMs: number) => number;
  leaksAfterMs: (ageMs: number) => number;
}

/** Loading a model or a data set also fills memory at a steady rate, for many minutes. */
const LONGEST_LOADING_MS = 30 * MINUTE;
const MEMORY = { leastGain: (limit: number) => limit / 20, foresight: () => 1 / 4 };
/** A caching allocator fills the GPU and comes to no harm. Only the whole history shows that it is slowing down. */
const mostOfTheJob = (ageMs: number) => Math.max(LONGEST_LOADING_MS, (2 / 3) * ageMs);

const RULES: Record<Resource, Rules> = {
  descriptors: {
    amount: (count) => counted(Math.round(count), 'descriptor'),
    leastGain: () => 32,
    // A first epoch may open one file after another, and then no more.
    foresight: (forMs) => (forMs < HOUR ? 1 / 4 : 2),
    warnsAfterMs: () => MINUTE / 2,
    leaksAfterMs: (ageMs) => Math.min(10 * MINUTE, Math.max(2000, ageMs / 4)),
  },
  ram: {
    ...MEMORY,
    amount: (bytes) => `${formatBytes(Math.round(bytes))} of RAM`,
    warnsAfterMs: () => LONGEST_LOADING_MS,
    leaksAfterMs: () => LONGEST_LOADING_MS,
  },
  'gpu-memory': {
    ...MEMORY,
    amount: (bytes) => `${formatBytes(Math.round(bytes))} of GPU memory`,
    warnsAfterMs: mostOfTheJob,
    leaksAfterMs: mostOfTheJob,
  },
};

/** Shares of the limit. */
const NEAR = 0.75;
const FAR = 0.5;
/** A job that fails may take this long to end, and frees things meanwhile. */
export const ENDING_MS = 2 * MINUTE;

function roughly(ms: number): string {
  const units = [
    [24 * HOUR, 'day'],
    [HOUR, 'hour'],
    [MINUTE, 'minute'],
  ] as const;
  const [unitMs, unit] = units.find(([each]) => ms >= 1.5 * each) ?? [1000, 'second'];
  return counted(Math.max(1, Math.round(ms / unitMs)), unit);
}

/** The history up to the job's last peak. */
function untilFailure(stretches: readonly Stretch[]): Stretch[] {
  const { fromMs, toMs } = joined(stretches);
  const ending = stretches.filter((each) => toMs - each.toMs <= Math.min(ENDING_MS, (toMs - fromMs) / 3));
  const { high } = joined(ending);
  const peakMs = ending.find((each) => each.high === high)?.fromMs ?? toMs;
  return stretches.filter((each) => each.fromMs <= peakMs);
}

export class Gauge {
  readonly #used = new History();
  readonly #allocated = new History();
  readonly #rules: Rules;
  #limit = Infinity;

  /** `holder` names who uses it, such as `The job`. */
  constructor(
    readonly resource: Resource,
    readonly holder: string,
  ) {
    this.#rules = RULES[resource];
  }

  /** For memory, `limit` is what the job has and what is left. `allocated` includes what it has not yet touched. */
  add(atMs: number, used: number, limit: number, allocated?: number): void {
    this.#used.add(atMs, used);
    if (allocated !== undefined) this.#allocated.add(atMs, allocated);
    this.#limit = limit;
  }

  get lastSampleMs(): number {
    return this.#used.stretches.at(-1)?.toMs ?? 0;
  }

  /** Its last peak, as a share of its limit. */
  get fullness(): number {
    return (untilFailure(this.#used.stretches).at(-1)?.high ?? 0) / this.#limit;
  }

  #growth(
    stretches: readonly Stretch[],
    leastMs: (ageMs: number) => number,
    keptPace: number,
  ): Growth | null {
    const { fromMs, toMs } = joined(stretches);
    const leastGain = this.#rules.leastGain(this.#limit);
    const growth = steadyGrowth(stretches, { leastMs: leastMs(toMs - fromMs), leastGain, keptPace });
    if (!growth) return null;
    // A replay buffer is allocated once, and then takes hours to fill.
    const allocated = this.#allocated.stretches.filter(
      (each) => each.toMs >= toMs - growth.forMs && each.toMs <= toMs,
    );
    const [first, last] = [allocated[0], allocated.at(-1)];
    return first && last && last.high - first.low < growth.gain / 2 ? null : growth;
  }

  #rate({ perMs }: Growth, withinMs: number): string {
    const [unitMs, unit] =
      withinMs < MINUTE ? [1000, 'a second'] : withinMs < HOUR ? [MINUTE, 'a minute'] : [HOUR, 'an hour'];
    // A rate that would round to next to nothing is given for a longer time.
    return perMs * unitMs < 2
      ? `${this.#rules.amount(perMs * 24 * HOUR)} a day`
      : `${this.#rules.amount(perMs * unitMs)} ${unit}`;
  }

  get #limitText(): string {
    return this.resource === 'descriptors'
      ? `its limit of ${counted(this.#limit, '', '').trim()}`
      : `the ${formatBytes(this.#limit)} that it can have`;
  }

  /** Null unless steady growth will reach the limit soon enough to be believed, and before `jobLeftMs` is over. */
  warning(jobLeftMs = Infinity): string | null {
    const { stretches } = this.#used;
    // No growth is trusted to do more than treble, so most samples need no further look.
    if ((stretches.at(-1)?.high ?? 0) < this.#limit / 3) return null;
    const growth = this.#growth(stretches, this.#rules.warnsAfterMs, 0.85);
    if (!growth) return null;
    const leftMs = (this.#limit - growth.level) / growth.perMs;
    if (leftMs <= 0 || leftMs > Math.min(jobLeftMs, growth.forMs * this.#rules.foresight(growth.forMs)))
      return null;
    const rate = this.#rate(growth, growth.forMs);
    return `${this.holder} gains ${rate}, and at that rate reaches ${this.#limitText} in about ${roughly(leftMs)}`;
  }

  /** What it did before the job failed. Null if there were too few samples to tell. */
  account(): JobUsage | null {
    if (this.#used.stretches.length < 4) return null;
    const stretches = untilFailure(this.#used.stretches);
    const { fromMs, toMs } = joined(stretches);
    const peak = stretches.at(-1)?.high ?? 0;
    const { amount, leaksAfterMs } = this.#rules;
    const as = (pattern: JobUsage['pattern'], text: string): JobUsage => ({
      resource: this.resource,
      pattern,
      peak,
      limit: this.#limit,
      summary: `${this.holder} ${text}`,
    });

    // The failure itself is evidence, so growth that has slowed somewhat still counts.
    const growth = this.#growth(stretches, leaksAfterMs, 0.7);
    const standing = `${amount(peak)}, against ${this.#limitText}`;
    if (growth) {
      const text = `gained ${this.#rate(growth, growth.forMs)} for ${roughly(growth.forMs)}, and had ${standing}`;
      return as(peak >= NEAR * this.#limit ? 'leaked' : 'growing', text);
    }
    const { low, high } = joined(stretches.filter((each) => each.toMs >= fromMs + (toMs - fromMs) / 2));
    if (low >= NEAR * this.#limit && high - low < this.#limit / 10)
      return as(
        'high',
        `stood high for most of its ${formatDuration(this.lastSampleMs - fromMs)}, with ${standing}`,
      );
    if (high < FAR * this.#limit) return as('far', `had only ${standing}, when last looked at`);
    return as('unclear', `had ${standing}, with no steady growth that would show a leak`);
  }
}
