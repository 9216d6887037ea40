// Each threshold of the standard and deep levels, with the nearest value on either side of it.
// The rates of copies are in test/checks/stress/platform.test.ts.
import { countersCheck } from '../../lib/checks/stress/counters';
import { leaksCheck } from '../../lib/checks/stress/leaks';
import { loadCheck } from '../../lib/checks/stress/load';
import { memoryCheck } from '../../lib/checks/stress/memory';
import { memoryToTest } from '../../lib/collect/memory-plan';
import { ok } from '../support/host-facts';
import { GiB, INTACT, measuredMachine, resultOf } from './machine';

const GROWING = 'warn, warn errors-growing';
const nvlink = (changes) => ({ nvlinkErrors: { crc: 0, replays: 0, recoveries: 0, ...changes } });

test.each([
  [{ pcieReplays: 1080 }, 'pass'],
  [{ pcieReplays: 1081 }, GROWING],
  [{ eccCorrected: 7 }, 'pass'],
  [{ eccCorrected: 8 }, GROWING],
  [{ eccUncorrected: 1 }, 'fail, fail ecc-uncorrectable'],
  [nvlink({ crc: 500 }), 'pass'],
  [nvlink({ replays: 1 }), GROWING],
  [nvlink({ recoveries: 1 }), GROWING],
])('from 1,000 PCIe replays and 7 corrected errors, counters that reach %j give %s', (after, result) => {
  const health = { pcieReplays: 1000, eccCorrected: 7, ...nvlink({}) };
  const machine = measuredMachine([{}], { gpus: [{ health }] });
  const { nvml } = machine.gpus[0];
  nvml.healthAfter = ok({ ...nvml.health.value, ...after });
  expect(resultOf(countersCheck, machine)).toBe(result);
});

test.each([
  [99, 16_383_999, 'pass'],
  [100, 0, 'warn, warn resource-leak'],
  [0, 16_384_000, 'warn, warn resource-leak'],
])('1,000 cycles that leave %d descriptors and %d bytes give %s', (descriptors, bytes, result) => {
  const eventCycles = { cycles: 1000, descriptorGrowth: descriptors, residentGrowthBytes: bytes };
  expect(resultOf(leaksCheck, measuredMachine([{ eventCycles }]))).toBe(result);
});

const memoryTest = (plannedBytes, coveredBytes) => ({
  ...INTACT,
  freeBytes: 80 * GiB,
  plannedBytes,
  coveredBytes,
  shortBecause: coveredBytes < plannedBytes ? 'allocation' : null,
  rounds: 1,
  trafficBytes: coveredBytes,
  trafficMs: 1000,
});

test.each([
  [8 * GiB, 8 * GiB, 'pass'],
  [8 * GiB - 1, 8 * GiB - 1, 'skip, warn not-covered'],
  [72 * GiB, 36 * GiB, 'pass, info not-covered'],
  [72 * GiB, 36 * GiB - 1, 'skip, warn not-covered'],
])('of 80 GiB, a memory test that planned %d bytes and covered %d gives %s', (planned, covered, result) => {
  expect(resultOf(memoryCheck, measuredMachine([{ memory: memoryTest(planned, covered) }]))).toBe(result);
});

test.each([
  ['an idle GPU', {}, 10, 9],
  ['a desktop with room to spare', { watchdog: 1 }, 20, 18],
  ['a desktop that needs its last GiB', { watchdog: 1 }, 5, 4],
  ['a desktop with less than 2 GiB free', { watchdog: 1 }, 1, 0.5],
  ['unified memory below half of the RAM', { integrated: 1 }, 10, 9],
  ['unified memory above half of the RAM', { integrated: 1 }, 20, 10],
])('the memory test leaves room on %s', (_, cuda, freeGiB, testedGiB) => {
  expect(memoryToTest({ cuda }, freeGiB * GiB, 20 * GiB)).toBe(testedGiB * GiB);
});

test.each([
  [20, 16],
  [12, 8],
  [6, 3],
])('under WDDM, with %d of 20 GiB free, the memory test takes %d GiB', (freeGiB, testedGiB) => {
  const gpu = { wddm: true, cuda: { memoryBytes: 20 * GiB } };
  expect(memoryToTest(gpu, freeGiB * GiB, 20 * GiB)).toBe(testedGiB * GiB);
});

describe('under load', () => {
  const held = {
    loadCompute: { work: [], operations: 1, elapsedMs: 1000 },
    loadMemory: memoryTest(GiB, GiB),
  };

  test.each([
    [2, 10, 'pass'],
    [3, 10, 'warn, warn throttled'],
    [9, 100, 'pass'],
    [10, 100, 'warn, warn throttled'],
  ])('a slowdown in %d of %d samples gives %s', (slowed, length, result) => {
    const machine = measuredMachine([held]);
    machine.gpus[0].nvml.duringLoad = Array.from({ length }, (_, index) => ({
      elapsedMs: index,
      clockReasons: index < slowed ? 0x40 : 0,
      temperatureC: 80,
      powerW: null,
    }));
    expect(resultOf(loadCheck, machine)).toBe(result);
  });

  test('a slowdown that the throttling check has reported is not reported again', () => {
    const machine = measuredMachine([held]);
    const braked = Array(5).fill({ elapsedMs: 0, clockReasons: 0x80, temperatureC: 40, powerW: null });
    Object.assign(machine.gpus[0].nvml, { samples: braked, duringLoad: braked });
    expect(resultOf(loadCheck, machine)).toBe('pass');
  });

  // The first reading of each is from before NVML's average had caught up, and the limit is 600 W.
  test.each([
    [[70, 200, 200, 200], 'pass'],
    [[70, 199, 199, 199], 'skip, warn not-covered'],
    [[70, 80, 600, 80], 'skip, warn not-covered'],
    [[70, 500, 80, 500], 'pass'],
    [[70, 80, 80], 'pass'],
  ])('a draw of %j W gives %s', (watts, result) => {
    const machine = measuredMachine([held]);
    const { nvml } = machine.gpus[0];
    nvml.health.value.powerLimitW = 600;
    nvml.duringLoad = watts.map((powerW, second) => ({ elapsedMs: second * 1000, clockReasons: 0, powerW }));
    expect(resultOf(loadCheck, machine)).toBe(result);
  });

  test.each([
    [75, 30, 300, 'pass'],
    [74, 30, 300, 'warn, warn slow-device'],
    [74, 29, 300, 'pass'],
    [50, 30, 70, 'pass'],
  ])(
    "%d%% of another GPU's rate, over %d samples, on a card of %d W gives %s",
    (percent, samples, watts, result) => {
      const machine = measuredMachine([held, held]);
      machine.gpus[0].nvml.health.value.defaultPowerLimitW = watts;
      for (const [index, { id }] of machine.gpus.entries()) {
        machine.facts.throughput[id] = Array.from({ length: samples + 1 }, (_, second) => ({
          elapsedMs: second * 1000,
          operations: second * (index === 0 ? percent : 100) * 1e9,
        }));
      }
      expect(resultOf(loadCheck, machine)).toBe(result);
    },
  );
});
