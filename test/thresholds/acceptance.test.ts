// Published figures, power limits and clocks, with the nearest value on either side of each threshold.
import { limitsCheck } from '../../lib/checks/health/limits';
import { hostLinkCheck } from '../../lib/checks/stress/host-link';
import { memorySpeedCheck } from '../../lib/checks/stress/memory-speed';
import { peersCheck } from '../../lib/checks/stress/peers';
import { expectedSpeedsOf } from '../../lib/inventory/expected-speeds';
import { PUBLISHED_FLOORS } from '../../lib/inventory/published-figures';
import { ok } from '../support/host-facts';
import { INTACT, measuredMachine, resultOf } from './machine';

const H100 = { pciDeviceId: 0x2330, maxLinkGeneration: 5, maxLinkWidth: 16, linkedToSwitch: true };
const copyAt = (rate) => ({ ...INTACT, bytesPerSecond: rate * 1e9 });
const memoryAt = (rate) => ({ ...INTACT, rounds: 1, trafficBytes: rate * 1e9, trafficMs: 1000 });

function oneGpu(health, measured = {}, cuda = {}, level = 'deep') {
  const machine = measuredMachine([measured], { gpus: [{ health }], settings: { level, durationMs: 1000 } });
  Object.assign(machine.gpus[0].cuda, { memoryClockKHz: 2_619_000, memoryBusBits: 5120, ...cuda });
  return machine;
}

describe('published figures', () => {
  const SLOW = 'warn, warn slow-device';

  test('no memory floor has the wrong unit', () => {
    const floors = Object.values(PUBLISHED_FLOORS).flatMap(({ memory }) => memory ?? []);
    expect(Math.min(...floors)).toBeGreaterThan(100);
    expect(Math.max(...floors)).toBeLessThan(8000);
    expect(PUBLISHED_FLOORS[0x26b5].memory).toBe(490);
  });

  // The peaks are from NVIDIA's data sheets, and the healthy rates from users' copies and DCGM's sound boards.
  test.each([
    ['a T4', 0x1eb8, 320, 241],
    ['an L4', 0x27b8, 300, 210],
    ['an A100 with 40 GB', 0x20b0, 1555, 1293],
    ['an H100', 0x2330, 3352, 3000],
    ['an H200', 0x2335, 4800, 4300],
    ['an H200 NVL', 0x233b, 4800, 4300],
    ['a B200', 0x2901, 7700, 5430],
    ['a GB200', 0x2941, 8000, 5430],
    ['a GB300 Max-Q', 0x31a1, 8000, 6030],
  ])(
    '%s passes at four fifths of its healthy rate, and not at three fifths',
    (_, pciDeviceId, peak, healthy) => {
      const bus = { memoryClockKHz: peak * 1000, memoryBusBits: 4000 };
      const at = (share) => oneGpu({ pciDeviceId }, { deviceCopy: copyAt(healthy * share) }, bus);
      expect([0.8, 0.6].map((share) => resultOf(memorySpeedCheck, at(share)))).toEqual(['pass', SLOW]);
      const { facts, gpus } = at(1);
      expect(expectedSpeedsOf(facts, gpus[0]).memoryGBps.expected / healthy).toBeCloseTo(1, 2);
    },
  );

  test.each([
    ['an H100', H100, {}, 1905, 0, 'pass'],
    ['an H100', H100, {}, 1904, 1904, SLOW],
    ['an H100', H100, {}, 1000, 1905, 'pass'],
    ['an H20, at under half of its bus,', { pciDeviceId: 0x2329 }, { memoryBusBits: 6144 }, 1600, 0, 'pass'],
    ['a model that is not listed', { pciDeviceId: 0x2684 }, {}, 1677, 0, 'pass'],
    ['a model that is not listed', { pciDeviceId: 0x2684 }, {}, 1675, 0, SLOW],
    ['a board whose bus is too narrow for the figure', H100, { memoryBusBits: 2560 }, 900, 0, 'pass'],
    ['a vGPU', { ...H100, virtualization: 2 }, {}, 300, 0, 'pass'],
  ])('%s (%j, %j) that copies at %d and tests at %d GB/s gives %s', (_, health, cuda, copy, test, result) => {
    const machine = oneGpu(health, { deviceCopy: copyAt(copy), memory: memoryAt(test) }, cuda);
    expect(resultOf(memorySpeedCheck, machine)).toBe(result);
  });

  test.each([
    ['a MIG instance', (gpu) => (gpu.mig = true)],
    ['a vGPU', (gpu) => (gpu.nvml.health.value.virtualization = 2)],
    ['an MPS client', (gpu) => (gpu.cuda.mps = 1)],
  ])("%s is not given a whole card's figures", (_, share) => {
    const { facts, gpus } = oneGpu({ ...H100 });
    expect(expectedSpeedsOf(facts, gpus[0]).memoryGBps).toEqual({ expected: 3000, floor: 1905 });
    share(gpus[0]);
    expect(Object.values(expectedSpeedsOf(facts, gpus[0])).filter(Boolean)).toEqual([]);
  });

  test.each([
    [{}, 40.8, 'pass'],
    [{}, 40.7, 'warn, warn link-degraded'],
    [{ virtualization: 1 }, 13, 'pass, info link-degraded'],
    [{ maxLinkGeneration: 4 }, 25, 'pass'],
    [{ c2c: true }, 40, 'pass'],
  ])('an H100 with %j that reaches its host at %d GB/s gives %s', (health, rate, result) => {
    const machine = oneGpu(
      { ...H100, ...health },
      { hostCopy: { toDevice: copyAt(rate), toHost: copyAt(55) } },
    );
    expect(resultOf(hostLinkCheck, machine)).toBe(result);
    expect(hostLinkCheck.judge(machine, machine.gpus[0]).findings.map(({ blame }) => blame)).not.toContain(
      'hardware',
    );
  });

  test.each([
    [true, 335, 'pass'],
    [true, 334, 'warn, warn link-degraded'],
    [false, 120, 'pass'],
  ])(
    'H100s for which linkedToSwitch is %s, and that copy at %d GB/s, give %s',
    (linkedToSwitch, rate, result) => {
      const health = { ...H100, linkedToSwitch };
      const machine = measuredMachine([{}, {}], { gpus: [{ health }, { health }] });
      const [from, to] = machine.gpus;
      machine.facts.cuda.attempts[0].measured[from.id][`peer:${to.id}`] = ok(copyAt(rate));
      expect(resultOf(peersCheck, machine)).toBe(result);
    },
  );
});

describe('limits', () => {
  const HELD = 'warn, warn clocks-held-low';

  test.each([
    ['standard', { powerLimitW: 525, defaultPowerLimitW: 700 }, 'pass'],
    ['standard', { powerLimitW: 524, defaultPowerLimitW: 700 }, 'warn, warn power-limit-low'],
    ['quick', { powerLimitW: 200, defaultPowerLimitW: 700 }, 'pass, info power-limit-low'],
    ['standard', { powerLimitW: 35, defaultPowerLimitW: 115, powerSource: 1 }, 'skip'],
    ['standard', { powerLimitW: 700, applicationClockMHz: 1485, defaultApplicationClockMHz: 1980 }, 'pass'],
    ['standard', { applicationClockMHz: 1484, defaultApplicationClockMHz: 1980 }, HELD],
    ['passive', { applicationClockMHz: 480, defaultApplicationClockMHz: 1980 }, 'pass, info clocks-held-low'],
  ])('at the %s level, %j gives %s', (level, health, result) => {
    expect(resultOf(limitsCheck, oneGpu(health, {}, {}, level))).toBe(result);
  });

  test.each([
    [990, 0, 3, 'pass'],
    [989, 0, 3, HELD],
    [989, 0, 2, 'pass'],
    [495, 0x4, 3, 'pass'],
    [494, 0x4, 3, HELD],
    [345, 0x1, 3, 'pass'],
    [345, 0x40, 3, 'pass'],
    [345, null, 3, 'pass'],
  ])('%d of 1980 MHz, for reasons %d, in %d samples gives %s', (smClockMHz, clockReasons, length, result) => {
    const machine = oneGpu({ powerLimitW: 700 }, {}, { clockKHz: 1_980_000 }, 'standard');
    machine.gpus[0].nvml.duringKernels = Array.from({ length }, () => ({ smClockMHz, clockReasons }));
    expect(resultOf(limitsCheck, machine)).toBe(result);
  });

  test.each([
    ['at its default cap', {}, { clockReasons: 0x4 }, 'pass'],
    ['that draws its limit between two flags', {}, { powerW: 63 }, 'pass'],
    ['at its default application clock', { defaultApplicationClockMHz: 300 }, {}, 'pass'],
    ['far under its limit', {}, { powerW: 62 }, HELD],
    [
      'at a low cap',
      { powerLimitW: 52 },
      { clockReasons: 0x4 },
      'warn, warn power-limit-low, warn clocks-held-low',
    ],
  ])('a T4 %s, at 300 MHz', (_, health, sample, result) => {
    const limits = { powerLimitW: 70, defaultPowerLimitW: 70, ...health };
    const machine = oneGpu(limits, {}, { clockKHz: 1_590_000 }, 'standard');
    machine.gpus[0].nvml.duringKernels = Array(3).fill({ smClockMHz: 300, clockReasons: 0, ...sample });
    expect(resultOf(limitsCheck, machine)).toBe(result);
  });
});
