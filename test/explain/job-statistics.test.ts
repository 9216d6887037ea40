import { binomialTail, chanceOfAtLeast } from '../../lib/explain/jobs/exact-test';
import { findPatterns } from '../../lib/explain/jobs/patterns';

/** Park and Miller's generator. */
const seeded = (seed) => () => (seed = (seed * 48271) % 2147483647) / 2147483647;

function madeUp(random, { jobs, nodes, sizes = [1], rate, badJobs = 0 }) {
  const pick = (count) => Math.floor(random() * count);
  const history = Array.from({ length: jobs }, (_, index) => {
    // Schedulers give a job neighbouring nodes, and some nodes are busier than others.
    const [size, first] = [sizes[pick(sizes.length)], Math.floor(random() ** 1.5 * nodes)];
    const hosts = Array.from({ length: size }, (_, offset) => `n${(first + offset) % nodes}`);
    const isBad = index < badJobs;
    if (isBad) hosts[0] = 'bad';
    const failed = random() < (isBad ? 0.8 : 1 - (1 - rate) ** size);
    const ending = failed
      ? { outcome: 'failed', code: 'illegal-memory-access' }
      : { outcome: 'succeeded', code: null };
    return { order: random(), files: ['log'], hosts, ...ending };
  });
  return history.sort((a, b) => a.order - b.order);
}

function accused(shape, histories) {
  const random = seeded(20260302);
  return Array.from({ length: histories }, () =>
    findPatterns(madeUp(random, shape)).flatMap(({ value, isOneScript }) => (isOneScript ? [] : value)),
  );
}

test("the exact test gives the answers of Fisher's tea tasting", () => {
  const cups = { jobs: 8, failures: 4, inGroup: 4 };
  expect(chanceOfAtLeast(4, [cups])).toBeCloseTo(1 / 70, 10);
  expect(chanceOfAtLeast(3, [cups])).toBeCloseTo(17 / 70, 10);
  expect(chanceOfAtLeast(8, [cups, cups])).toBeCloseTo(1 / 4900, 10);
  expect(binomialTail(8, 10, 0.5)).toBeCloseTo(56 / 1024, 10);
});

test.each([
  { jobs: 60, nodes: 12, rate: 0.02 },
  { jobs: 60, nodes: 12, rate: 0.17 },
  { jobs: 200, nodes: 4, rate: 0.3 },
  { jobs: 200, nodes: 64, sizes: [1, 1, 2, 8], rate: 0.05 },
])('with no bad node, at most 1 history in 100 accuses one: %j', (shape) => {
  expect(accused(shape, 1000).filter((nodes) => nodes.length > 0).length).toBeLessThanOrEqual(10);
});

test.each([
  { jobs: 60, nodes: 11 },
  { jobs: 300, nodes: 64 },
  { jobs: 200, nodes: 32, sizes: [1, 2] },
])('a node that fails 80%% of 9 jobs, against 2%% elsewhere, is found in 9 of 10: %j', (shape) => {
  const found = accused({ ...shape, rate: 0.02, badJobs: 9 }, 300).filter(([node]) => node === 'bad');
  expect(found.length).toBeGreaterThanOrEqual(270);
});
