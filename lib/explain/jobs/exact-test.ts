// Fisher's exact test, within strata. A job on many nodes fails more often and is on any one node more often, so jobs
// are compared only with jobs of their own size.

/** Counts for the jobs of one size. */
export interface Stratum {
  jobs: number;
  failures: number;
  /** How many of the jobs are in the group under test. */
  inGroup: number;
}

const logFactorials = [0];

function logFactorial(n: number): number {
  for (let next = logFactorials.length; next <= n; next++)
    logFactorials.push((logFactorials[next - 1] ?? 0) + Math.log(next));
  return logFactorials[n] ?? 0;
}

function logChoose(n: number, k: number): number {
  return k > n ? -Infinity : logFactorial(n) - logFactorial(k) - logFactorial(n - k);
}

/** The chance of each number of failures in the group, if failures fall on jobs at random. */
function hypergeometric({ jobs, failures, inGroup }: Stratum): number[] {
  return Array.from({ length: Math.min(failures, inGroup) + 1 }, (_, hits) =>
    Math.exp(
      logChoose(failures, hits) + logChoose(jobs - failures, inGroup - hits) - logChoose(jobs, inGroup),
    ),
  );
}

function convolve(a: readonly number[], b: readonly number[]): number[] {
  const sum = new Array<number>(a.length + b.length - 1).fill(0);
  for (const [i, x] of a.entries())
    if (x > 0) for (const [j, y] of b.entries()) sum[i + j] = (sum[i + j] ?? 0) + x * y;
  return sum;
}

/** The chance that the group holds at least this many of the failures. */
export function chanceOfAtLeast(hits: number, strata: readonly Stratum[]): number {
  return strata
    .map(hypergeometric)
    .reduce(convolve, [1])
    .slice(hits)
    .reduce((sum, chance) => sum + chance, 0);
}

/** By how many standard deviations the group is above what chance would give it. It is quick, and only ranks groups. */
export function excessOf(hits: number, strata: readonly Stratum[]): number {
  let [mean, variance] = [0, 0];
  for (const { jobs, failures, inGroup } of strata) {
    const expected = (inGroup * failures) / jobs;
    mean += expected;
    variance += (expected * (1 - failures / jobs) * (jobs - inGroup)) / Math.max(1, jobs - 1);
  }
  return variance > 0 ? (hits - mean) / Math.sqrt(variance) : 0;
}

/** The chance of at least this many hits in so many independent tries. */
export function binomialTail(hits: number, tries: number, chance: number): number {
  let sum = 0;
  for (let count = hits; count <= tries; count++)
    sum += Math.exp(
      logChoose(tries, count) + count * Math.log(chance) + (tries - count) * Math.log1p(-chance),
    );
  return sum;
}
