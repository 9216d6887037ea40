// Tells steady growth from warm-up, steps and saw-teeth. It looks at the lowest value in each part of a period,
// since only a leak keeps raising that. test/supervise/usage.test.ts holds the histories behind these proportions.
import { joined, type Stretch } from './history';

const PARTS = 6;
/** Each period that is tried is this much of the one before. */
const SHORTER = 0.85;

export interface Growth {
  perMs: number;
  /** For how long it has been steady, and what it gained in that time. */
  forMs: number;
  gain: number;
  /** The highest recent value. */
  level: number;
}

export interface Steadiness {
  leastMs: number;
  leastGain: number;
  /** The late rate must be at least this much of the early one. A cache that is filling up slows down. */
  keptPace: number;
}

/** The index of the first stretch that begins at or after this time. */
function indexAt(stretches: readonly Stretch[], atMs: number): number {
  let [low, high] = [0, stretches.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((stretches[middle]?.fromMs ?? Infinity) < atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}

function growthOver(
  stretches: readonly Stretch[],
  fromMs: number,
  toMs: number,
  keptPace: number,
): Growth | null {
  const forMs = toMs - fromMs;
  const between = (from: number, to: number) =>
    stretches.slice(indexAt(stretches, fromMs + from * forMs), indexAt(stretches, fromMs + to * forMs));
  const groups = Array.from({ length: PARTS }, (_, part) =>
    between(part / PARTS, part === PARTS - 1 ? Infinity : (part + 1) / PARTS),
  );
  if (groups.some((group) => group.length === 0)) return null;
  const parts = groups.map(joined);
  const [first, , third, fourth, , last] = parts as [Stretch, Stretch, Stretch, Stretch, Stretch, Stretch];
  const rate = (from: Stretch, to: Stretch) => (to.low - from.low) / (to.fromMs - from.fromMs);

  const perMs = rate(first, last);
  const rates = parts.slice(1).map((part, index) => rate(parts[index] ?? part, part));
  const isEven = perMs > 0 && rates.every((each) => each >= perMs / 2 && each <= perMs * 2);
  if (!isEven || rate(fourth, last) < keptPace * rate(first, third)) return null;

  // The last part's lowest value is at its start, and so says nothing of whether the growth has just ended.
  const latest = between(1 - 1 / (4 * PARTS), Infinity);
  if (latest.length === 0) return null;
  const end = joined(latest);
  if (end.fromMs > last.fromMs && rate(last, end) < perMs / 2) return null;
  if (end.high <= joined(between(1 - 1 / PARTS, 1 - 1 / (4 * PARTS))).high) return null;

  // A slow saw-tooth rises steadily too, but only to where it has been before.
  const gain = perMs * forMs;
  const highBefore = Math.max(0, ...between(-Infinity, 0).map(({ high }) => high));
  return last.high - highBefore >= gain / 2 ? { perMs, forMs, gain, level: last.high } : null;
}

/** The longest period of steady growth that lasts until the end of the history. */
export function steadyGrowth(
  stretches: readonly Stretch[],
  { leastMs, leastGain, keptPace }: Steadiness,
): Growth | null {
  if (stretches.length < 2 * PARTS) return null;
  const { fromMs, toMs } = joined(stretches);
  for (let forMs = toMs - fromMs; forMs >= leastMs; forMs *= SHORTER) {
    const growth = growthOver(stretches, toMs - forMs, toMs, keptPace);
    if (growth && growth.gain >= leastGain) return growth;
  }
  return null;
}
