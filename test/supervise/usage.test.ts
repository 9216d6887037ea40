// Made-up histories, as shares of a limit. A false warning is the worst result, so most of them are healthy.
import fc from 'fast-check';
import { USUAL_SITUATION } from '../../lib/advice/situation';
import { withUsage } from '../../lib/supervise/usage/cause';
import { Gauge } from '../../lib/supervise/usage/gauge';
import { History } from '../../lib/supervise/usage/history';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const LIMITS = { descriptors: 1024, ram: 64 * 2 ** 30, 'gpu-memory': 80 * 2 ** 30 };
const ALL = Object.keys(LIMITS);
/** Set HISTORIES to try more of each kind. */
const RUNS = { seed: 21, numRuns: Number(process.env.HISTORIES ?? 12) };

function randomFrom(seed) {
  let state = seed;
  return (low = 0, high = 1) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return low + (high - low) * (state / 2 ** 32);
  };
}

/** Samples `shareAt` until `forMs` is over or the limit is reached. */
function follow(resource, forMs, shareAt, allocatedAt?) {
  const limit = LIMITS[resource];
  const gauge = new Gauge(resource, 'The job');
  const gapMs = forMs / 450;
  let warning = null;
  let atMs = 0;
  for (let share, sample = 0; atMs < forMs && (share = shareAt(atMs)) < 1; atMs += gapMs, sample++) {
    gauge.add(atMs, Math.round(share * limit), limit, allocatedAt && allocatedAt(atMs) * limit);
    const message = warning === null && sample % 3 === 0 ? gauge.warning() : null;
    if (message) warning = { message, atMs };
  }
  return { warning, endMs: atMs, account: gauge.account() };
}

/** Each gives the job's length and its history. */
const HEALTHY = {
  'a warm-up at an even rate': [
    ALL,
    (random) => {
      const [rampMs, top] = [random(SECOND, 55 * MINUTE), random(0.1, 0.75)];
      return [rampMs * 3, (ms) => top * Math.min(1, ms / rampMs)];
    },
  ],
  'a short warm-up nearly to the limit': [
    ['ram', 'gpu-memory'],
    (random) => {
      const rampMs = random(SECOND, 28 * MINUTE);
      return [2 * HOUR, (ms) => 0.99 * Math.min(1, ms / rampMs)];
    },
  ],
  'a warm-up that slows down': [
    ALL,
    (random) => {
      const [paceMs, top] = [random(MINUTE, 5 * HOUR), random(0.3, 0.9)];
      return [paceMs * 5, (ms) => top * (1 - Math.exp(-ms / paceMs))];
    },
  ],
  'a few steps': [
    ALL,
    (random) => {
      const steps = Array.from({ length: Math.floor(random(1, 6)) }, () => random(0, 10 * HOUR));
      return [10 * HOUR, (ms) => 0.1 + (0.88 * steps.filter((at) => at < ms).length) / steps.length];
    },
  ],
  'a saw-tooth': [
    ALL,
    (random) => {
      const [toothMs, low, rise] = [random(5 * SECOND, 50 * MINUTE), random(0.05, 0.3), random(0.1, 0.5)];
      return [toothMs * random(3, 40), (ms) => low + rise * ((ms / toothMs) % 1)];
    },
  ],
  'slow teeth after a first peak': [
    ALL,
    (random) => {
      const toothMs = random(HOUR, 4 * HOUR);
      return [toothMs * 4, (ms) => (ms < toothMs / 9 ? 0.95 : 0.1 + 0.85 * ((ms / toothMs) % 1))];
    },
  ],
  'noise near the limit': [ALL, (random) => [random(MINUTE, 100 * HOUR), () => random(0.85, 0.99)]],
  'a caching allocator': [
    ['gpu-memory', 'ram'],
    (random) => {
      // It keeps a block for each request that is larger than all before, and gives them all back when it is full.
      let [held, largest] = [0.3, 0];
      const scale = random(0.05, 0.3);
      return [
        random(HOUR, 48 * HOUR),
        () => {
          const wanted = random(0, scale);
          if (wanted > largest) [held, largest] = [held + wanted, wanted];
          if (held > 0.99) [held, largest] = [0.3 + wanted, wanted];
          return held;
        },
      ];
    },
  ],
  'a cache that fragments until the GPU is full': [
    ['gpu-memory'],
    (random) => {
      const [fullMs, power] = [random(HOUR, 24 * HOUR), random(0.2, 0.6)];
      return [fullMs * 1.2, (ms) => 0.2 + 0.79 * Math.min(1, ms / fullMs) ** power];
    },
  ],
};

test.each(Object.keys(HEALTHY))('%s gives no warning, and is not called a leak', (name) => {
  const [resources, make] = HEALTHY[name];
  fc.assert(
    fc.property(fc.constantFrom(...resources), fc.noBias(fc.noShrink(fc.nat())), (resource, seed) => {
      const [forMs, shareAt] = make(randomFrom(seed));
      const { warning, account } = follow(resource, forMs, shareAt);
      expect(warning).toBeNull();
      expect(account.pattern).not.toBe('leaked');
    }),
    RUNS,
  );
});

test.each(ALL)(
  'a leak of %s under a warm-up, noise and teeth is warned of in time, and named afterwards',
  (resource) => {
    fc.assert(
      fc.property(fc.noBias(fc.noShrink(fc.nat())), (seed) => {
        const random = randomFrom(seed);
        const [fullMs, base, teeth] = [random(2 * HOUR, 100 * HOUR), random(0.05, 0.5), random(5, 9)];
        const shareAt = (ms) =>
          base * Math.min(1, ms / (5 * MINUTE)) +
          ((1 - base) * ms) / fullMs +
          0.02 * (((ms / fullMs) * 10 * teeth) % 1) +
          random(0, 0.005);
        const { warning, endMs, account } = follow(resource, fullMs, shareAt);
        expect(endMs - warning.atMs).toBeGreaterThan(endMs / 10);
        expect(account.pattern).toBe('leaked');
      }),
      RUNS,
    );
  },
);

test('the warning gives the rate, the limit and the time that is left', () => {
  expect(follow('descriptors', 5 * HOUR, (ms) => (20 + (212 * ms) / HOUR) / 1024).warning.message).toMatch(
    /^The job gains 21\d descriptors an hour, and at that rate reaches its limit of 1,024 in about 3 hours$/,
  );
});

test('a replay buffer that was allocated beforehand is no leak', () => {
  const filling = (ms) => 0.1 + (0.85 * ms) / (10 * HOUR);
  expect(follow('ram', 10 * HOUR, filling, () => 0.95).warning).toBeNull();
  expect(follow('ram', 10 * HOUR, filling, filling).warning).not.toBeNull();
});

test('a history keeps its size and its extremes over a week', () => {
  const history = new History();
  for (let minute = 0; minute < 7 * 24 * 60; minute += 5)
    history.add(minute * MINUTE, minute === 500 ? 9 : 1);
  expect(history.stretches).toHaveLength(400);
  expect(history.stretches.filter(({ high }) => high === 9)).toHaveLength(1);
});

test.each([
  ['leaked', 10 * SECOND, (ms) => ms / (10 * SECOND), 'code', 'leaks descriptors'],
  [
    'leaked, and closed all as it ended',
    11 * SECOND,
    (ms) => (ms < 9900 ? ms / 10_000 : 0.01),
    'code',
    'leaks descriptors',
  ],
  ['stood high', HOUR, (ms) => Math.min(0.95, ms / MINUTE), 'capacity', 'near its limit all along'],
  ['stayed low', HOUR, () => 0.3, 'capacity', 'the pool that all processes share'],
  ['jumped at the end', HOUR, (ms) => (ms < 59 * MINUTE ? 0.1 : 0.9), 'capacity', 'as logged'],
])('fences run out for a job that %s', (_how, forMs, shareAt, blame, words) => {
  const conclusion = {
    code: 'vulkan-fence-exhausted',
    blame: 'capacity',
    summary: 'as logged',
    evidence: [],
    fix: [],
  };
  const usage = [follow('descriptors', forMs, shareAt).account];
  expect(withUsage({ conclusion, usage }, USUAL_SITUATION)).toMatchObject({
    summary: expect.stringContaining(words),
    conclusion: { blame },
  });
});
