// Each threshold of the passive level and of the stated needs, with the nearest value on either side of it.
// The limits on retired memory and on temperature are in test/checks/health.
import { sharedMemoryCheck } from '../../lib/checks/environment/shared-memory';
import { missingLinks } from '../../lib/checks/health/nvlinks';
import { CHECKS } from '../../lib/checks/list';
import { occupancyOf } from '../../lib/inventory/occupancy';
import { decidingXid, judgeXid } from '../../lib/problems/hardware/xid-policy';
import { machineWith } from '../support/host-facts';
import { GiB, MiB, resultOf } from './machine';

const [HOUR, DAY] = [3600, 86_400];

test.each([
  [2 * HOUR, undefined, 'fail'],
  [2 * HOUR + 1, undefined, 'warn'],
  [3 * DAY, undefined, 'warn'],
  [3 * DAY + 1, undefined, 'info'],
  [3 * DAY, 1, 'warn'],
  [3 * DAY + 1, 2, 'info'],
  [3 * DAY + 1, 3, 'warn'],
])('Xid 79 of %d s ago, in %s earlier boots, is a %s', (ageSeconds, boots, severity) => {
  expect(judgeXid({ number: 79, text: '', ageSeconds, boots }).severity).toBe(severity);
});

test.each([
  [60, 119],
  [61, 79],
])('of Xid 119 and, %d s later, Xid 79, the one to report is %d', (gapSeconds, number) => {
  const xids = [
    { number: 119, text: '', ageSeconds: gapSeconds },
    { number: 79, text: '', ageSeconds: 0 },
  ];
  expect(decidingXid(xids.map((xid) => ({ ...xid, ...judgeXid(xid) }))).number).toBe(number);
});

describe('occupancy of a 24 GiB card', () => {
  function stateOf({
    used,
    compute = [],
    graphics = [],
    reserve = false,
    names = {},
    displayActive = false,
  }) {
    const device = {
      memory: {
        totalBytes: 24 * GiB,
        freeBytes: 24 * GiB - used,
        usedBytes: used,
        usedIncludesReserve: reserve,
      },
      computeProcesses: compute,
      graphicsProcesses: graphics,
      displayActive,
    };
    const host = { place: {}, env: {}, processNames: names };
    const { busy, occupied } = occupancyOf({ use: device, device, cuda: {}, context: null, host }, false);
    return busy ?? (occupied ? 'occupied' : 'free');
  }
  const one = (used) => [{ pid: 1, usedBytes: used }];
  const named = (name) => (used) => ({ used, compute: one(used), names: { 1: name } });

  test.each([
    ['a job', 23 * GiB, 'occupied', 'full', (used) => ({ used, compute: one(used) })],
    ['no listed process', 256 * MiB, 'free', 'occupied', (used) => ({ used })],
    [
      "no process, with the driver's reserve",
      1280 * MiB,
      'free',
      'occupied',
      (used) => ({ used, reserve: true }),
    ],
    ['no process, beside a display', 4 * GiB, 'free', 'occupied', (used) => ({ used, displayActive: true })],
    ['a renderer', 4 * GiB, 'free', 'occupied', (used) => ({ used, graphics: one(used) })],
    ['a remote desktop', 768 * MiB - 1, 'free', 'occupied', named('sunshine')],
    ['an MPS server', 96 * MiB - 1, 'free', 'occupied', named('nvidia-cuda-mps')],
  ])('used by %s: with %d bytes it is %s, and with one more %s', (_, limit, below, above, cluesFor) => {
    expect([stateOf(cluesFor(limit)), stateOf(cluesFor(limit + 1))]).toEqual([below, above]);
  });
});

test.each([
  [64 * MiB, 'pass, info shm-exhausted'],
  [64 * MiB + 1, 'pass'],
])("a container's /dev/shm of %d bytes gives %s", (bytes, result) => {
  const shm = { totalBytes: bytes, freeBytes: bytes };
  expect(resultOf(sharedMemoryCheck, machineWith({ place: { container: 'docker' }, host: { shm } }))).toBe(
    result,
  );
});

test.each([
  [7, 7, false],
  [8, 7, true],
  [2, 8, true],
])(
  'among %d GPUs of compute capability %d, one with fewer NVLinks is reported: %s',
  (length, major, reported) => {
    const gpus = Array.from({ length }, (_, index) => ({
      name: 'Tesla V100-SXM2',
      capability: [major, 0],
      health: { nvlinks: [true, index > 0] },
    }));
    const machine = machineWith({ gpus });
    expect(missingLinks(machine, machine.gpus[0]) !== null).toBe(reported);
  },
);

test.each([
  ['min-gpus', 'minGpus', 1, 2],
  ['min-memory', 'minMemoryBytes', 80 * GiB, 80 * GiB + 1],
  ['min-cuda', 'minCuda', '12.2', '12.3'],
  ['min-capability', 'minCapability', '9.0', '9.1'],
  ['min-shm', 'minShmBytes', GiB, GiB + 1],
])('%s is met by exactly what the machine has, and by no more', (id, option, has, more) => {
  const host = { shm: { totalBytes: 2 * GiB, freeBytes: GiB } };
  const needing = (need) =>
    resultOf(CHECKS[id], machineWith({ host, settings: { level: 'passive', [option]: need } }));
  expect([needing(has), needing(more)]).toEqual(['pass', 'fail, fail requirement-unmet']);
});
