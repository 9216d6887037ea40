// What a platform explains is not blamed on a card, and what it cannot explain still is.
import { hostLinkCheck } from '../../../lib/checks/stress/host-link';
import { memorySpeedCheck } from '../../../lib/checks/stress/memory-speed';
import { peersCheck } from '../../../lib/checks/stress/peers';
import { smsCheck } from '../../../lib/checks/stress/sms';
import { speedsOf } from '../../../lib/inventory/speeds';
import { merged } from '../../../lib/judge/merge';
import { finding } from '../../../lib/problems/finding';
import { machineWith, ok, refused, uuidOf } from '../../support/host-facts';

const WHOLE = { wrongWords: 0, flippedBits: 0, samples: [] };
const DAMAGED = { wrongWords: 1, flippedBits: 1, samples: [{ offset: 0, expected: 0, actual: 1 }] };
const copyAt = (rate, mismatch = WHOLE) => ({ bytesPerSecond: rate * 1e9, mismatch, malfunction: null });

/** Each GPU may have `health`, `cuda` attributes, a `link` under load, and the outcomes that were `measured` on it. */
function machineOf(gpus) {
  const machine = machineWith({ gpus: gpus.map(({ health }) => ({ health })) });
  for (const [index, { cuda, link = [], measured }] of gpus.entries()) {
    const gpu = machine.gpus[index];
    Object.assign(gpu.cuda, cuda);
    gpu.nvml.duringHostCopy = [{ linkGeneration: link[0], linkWidth: link[1] }];
    Object.assign(machine.facts.cuda.attempts[0].measured[gpu.id], measured);
  }
  return machine;
}

const blamesOf = ({ findings }) => findings.map(({ severity, blame }) => `${severity} ${blame}`).join(', ');
const judgeFirst = (check, machine) => check.judge(machine, machine.gpus[0]);

describe('the link to the host', () => {
  const LANE_RATES = { 3: 0.985, 4: 1.97 };
  const gpuWith = ({ link = [4, 16], share = 0.8, nearGpu = true, mismatch, cuda, ...health }) => {
    const copy = copyAt(LANE_RATES[link[0]] * link[1] * share, mismatch);
    return {
      link,
      cuda,
      health: { maxLinkGeneration: 4, maxLinkWidth: 16, ...health },
      measured: { hostCopy: ok({ toDevice: copy, toHost: copy, nearGpu }) },
    };
  };
  const vm = { virtualization: 1 };
  const a16 = { pciDeviceId: 0x25b6, link: [4, 4] };

  test.each([
    ['an older generation', [{ link: [3, 16] }], 'warn hardware'],
    ['an older generation in a VM', [{ ...vm, link: [3, 16] }], 'info undetermined'],
    ['four lanes in a VM', [{ ...vm, link: [4, 4] }], 'info undetermined'],
    ['a worse link than its twin in a VM', [{ ...vm, link: [4, 8] }, vm], 'warn hardware'],
    ['a lower rate than its twin in a VM', [{ ...vm, share: 0.5 }, vm], 'warn undetermined'],
    ['an older slot than its twin', [{ link: [3, 16], maxLinkGeneration: 3 }, {}], ''],
    ['half of its lanes', [{ link: [4, 8] }], ''],
    ['a quarter of its lanes', [{ link: [4, 4] }], 'warn hardware'],
    ['a quarter of its lanes, like its twin', [{ link: [4, 4] }, { link: [4, 4] }], 'warn undetermined'],
    ["an A16's four lanes", [a16, a16], ''],
    ["two of an A16's four lanes", [{ ...a16, link: [4, 2] }, a16], 'warn hardware'],
    ["74% of its twin's rate", [{ share: 0.8 * 0.74 }, {}], 'warn hardware'],
    ["76% of its twin's rate", [{ share: 0.8 * 0.76 }, {}], ''],
    ['44% of the raw rate', [{ share: 0.44 }], 'info undetermined'],
    ['46% of the raw rate', [{ share: 0.46 }], ''],
    ['a far NUMA node', [{ share: 0.2, nearGpu: false }, {}], 'info environment'],
    ['a far NUMA node and lost lanes', [{ link: [4, 4], nearGpu: false }, {}], 'warn hardware'],
    ["Grace's C2C", [{ c2c: true, link: [4, 1] }], ''],
    ['confidential computing', [{ confidentialCompute: true, share: 0.1 }, {}], ''],
    ['MPS', [{ cuda: { mps: 1 }, share: 0.5 }, {}], ''],
    ['corruption beside a healthy GPU', [{ mismatch: DAMAGED }, {}], 'fail hardware'],
    ['corruption on every GPU', [{ mismatch: DAMAGED }, { mismatch: DAMAGED }], 'fail undetermined'],
    [
      'corruption under confidential computing',
      [{ confidentialCompute: true, mismatch: DAMAGED }],
      'fail hardware',
    ],
  ])('%s', (_, gpus, blames) => {
    expect(blamesOf(judgeFirst(hostLinkCheck, machineOf(gpus.map(gpuWith))))).toBe(blames);
  });
});

describe("the memory's speed", () => {
  // A bus of 1,000 GB/s.
  const bus = { memoryClockKHz: 1e6, memoryBusBits: 4000 };
  const machineAt = (rate, cuda = {}, health = {}) =>
    machineOf([{ cuda: { ...bus, ...cuda }, health, measured: { deviceCopy: ok(copyAt(rate)) } }]);

  test.each([
    [490, {}, {}, 'warn hardware'],
    [510, {}, {}, ''],
    [200, { mps: 1 }, {}, ''],
    [200, {}, { virtualization: 2 }, ''],
    [200, {}, { virtualization: 1 }, 'warn hardware'],
    [200, {}, { confidentialCompute: true }, ''],
  ])('%d GB/s with %j and %j', (rate, cuda, health, blames) => {
    expect(blamesOf(judgeFirst(memorySpeedCheck, machineAt(rate, cuda, health)))).toBe(blames);
  });

  test('is not reported under confidential computing', () => {
    const { facts, gpus } = machineAt(200, {}, { confidentialCompute: true });
    expect(speedsOf(facts, gpus[0])).toEqual({});
  });
});

describe('copies between GPUs', () => {
  /** `copyOf` and `routeOf` are given the numbers of two GPUs, the lower first. */
  function judgePeers(count, copyOf, routeOf = () => ({}), health = {}) {
    const numbers = Array.from({ length: count }, (_, number) => number);
    const pathOf = (from, to) => {
      const ends = [from, to].sort();
      const route = { nativeAtomics: false, numaNodes: ['0', '0'], iommuTypes: [], ...routeOf(...ends) };
      return [
        [`peer:${uuidOf(to)}`, ok(copyOf(...ends))],
        [`route:${uuidOf(to)}`, ok(route)],
      ];
    };
    const measuredOn = (from) =>
      Object.fromEntries(numbers.flatMap((to) => (to === from ? [] : pathOf(from, to))));
    return peersCheck.judge(machineOf(numbers.map((from) => ({ health, measured: measuredOn(from) }))));
  }
  const corruptWhen = (isBad) => (a, b) => copyAt(20, isBad(a, b) ? DAMAGED : WHOLE);
  const always = () => true;
  const acrossHalves = (a, b) => a < 2 && b >= 2;
  const withTwo = (a, b) => a === 2 || b === 2;
  const translated = () => ({ iommuTypes: ['DMA-FQ', 'DMA-FQ'] });
  const lastOnOtherSocket = (_, b) => ({ numaNodes: ['0', b === 2 ? '1' : '0'] });

  test.each([
    ['the only pair', 2, always, undefined, 'fail undetermined'],
    ['every pair behind a translating IOMMU', 4, always, translated, 'fail environment'],
    ['one card behind a translating IOMMU', 4, withTwo, translated, 'fail hardware'],
    ['one card of three', 3, withTwo, undefined, 'fail hardware'],
    ['the one card on the other socket', 3, withTwo, lastOnOtherSocket, 'fail undetermined'],
    [
      'the only NVLink bridge',
      4,
      (_, b) => b === 1,
      (_, b) => ({ nativeAtomics: b === 1 }),
      'fail undetermined',
    ],
    ['every pair across two switches', 4, acrossHalves, undefined, 'fail undetermined'],
    ['every pair within a switch', 4, (a, b) => !acrossHalves(a, b), undefined, 'fail undetermined'],
    ['two cards of eight', 8, (a) => a < 2, undefined, 'fail hardware, fail hardware'],
    [
      'two links among eight',
      8,
      (a, b) => b === 1 || (a === 2 && b === 3),
      undefined,
      'fail hardware, fail hardware',
    ],
  ])('corruption on %s', (_, count, isBad, routeOf, blames) => {
    expect(blamesOf(judgePeers(count, corruptWhen(isBad), routeOf))).toBe(blames);
  });

  test('a guest is not told to turn off the IOMMU that it needs', () => {
    const { findings } = judgePeers(2, corruptWhen(always), translated, { virtualization: 1 });
    expect(findings).toMatchObject([
      { blame: 'undetermined', steps: ['ask-about-host-iommu', 'disable-nccl-p2p'] },
    ]);
  });

  test.each([
    [4, 74, {}, 'warn hardware'],
    [4, 76, {}, ''],
    [3, 50, {}, ''],
    [4, 50, { confidentialCompute: true }, ''],
  ])('among %d NVLink GPUs, one pair at %d%% with %j', (count, rate, health, blames) => {
    const copyOf = (_, b) => copyAt(b === 1 ? rate : 100);
    expect(blamesOf(judgePeers(count, copyOf, undefined, { nvlinks: [true], ...health }))).toBe(blames);
  });
});

describe('work on every SM', () => {
  const right = {
    name: 'fp32',
    reachedSms: [0, 1],
    wrongSms: [],
    silentBlocks: 0,
    wrongInUnison: false,
    inputMismatch: { wrongWords: 0 },
  };
  const wrongOn = (...sms) =>
    sms.map((sm) => ({ sm, movedTo: null, wrongBlocks: 1, thread: 0, expected: 0, actual: 1 }));
  const unanimous = { ...right, wrongSms: wrongOn(0, 1), wrongInUnison: true };
  const doing = (...work) => ({ cuda: { smCount: 2 }, measured: { sms: ok({ work }) } });

  test.each([
    ['all SMs agree', [doing(unanimous)], 'error', ''],
    ['all SMs of both GPUs agree', [doing(unanimous), doing(unanimous)], 'error', ''],
    ['all SMs agree, and a twin is right', [doing(unanimous), doing(right)], 'fail', 'fail undetermined'],
    [
      'all SMs are wrong in different ways',
      [doing({ ...unanimous, wrongInUnison: false })],
      'fail',
      'fail hardware',
    ],
    [
      'one SM is also wrong in other work',
      [doing(unanimous, { ...right, name: 'fp64', wrongSms: wrongOn(1) })],
      'fail',
      'fail hardware',
    ],
    ['the inputs were damaged', [doing({ ...unanimous, inputMismatch: DAMAGED })], 'fail', 'fail hardware'],
  ])('%s', (_, gpus, status, blames) => {
    const judgement = judgeFirst(smsCheck, machineOf(gpus));
    expect([judgement.status, blamesOf(judgement)]).toEqual([status, blames]);
  });

  test.each([
    [0, 'warn', /SMs 2, 3 could not be reached/],
    [1, 'pass', /the 2 SMs that this MPS client could reach/],
  ])('with MPS at %d, reaching half of the SMs is a %s', (mps, status, summary) => {
    const machine = machineOf([{ ...doing(right), cuda: { smCount: 4, mps } }]);
    expect(judgeFirst(smsCheck, machine)).toMatchObject({ status, summary: expect.stringMatching(summary) });
  });

  const faultWith = (code) => refused('cuda', 'cuStreamSynchronize', code);
  test.each([
    [0, 700, true, 'fail hardware'],
    [1, 700, true, 'fail undetermined'],
    [0, 700, false, 'fail undetermined'],
    [1, 700, false, 'warn undetermined'],
    [1, 214, false, 'fail hardware'],
  ])('with MPS at %d, error %d that repeats (%j) gives %s', (mps, code, repeats, blames) => {
    const machine = machineOf([{ cuda: { smCount: 2, mps }, measured: { sms: faultWith(code) } }]);
    const { attempts } = machine.facts.cuda;
    const sms = repeats ? faultWith(code) : ok({ work: [right] });
    attempts.push({ ...attempts[0], role: 'alone', measured: { [uuidOf(0)]: { sms } } });
    expect(blamesOf(judgeFirst(smsCheck, machine))).toBe(blames);
  });
});

test.each([
  ['wrong-result', ['a', 'a'], 'fail undetermined, fail undetermined'],
  ['memory-corruption', ['a', 'a'], 'fail undetermined, fail undetermined'],
  ['memory-corruption', ['a', 'b'], 'fail hardware, fail hardware'],
  ['memory-corruption', ['a'], 'fail hardware'],
  ['ecc-uncorrectable', ['a', 'a'], 'fail hardware, fail hardware'],
])('%s on two GPUs, with the evidence %j, gives %s', (code, evidence, blames) => {
  const found = evidence.map((line, index) => finding(code, { device: uuidOf(index), evidence: [line] }));
  expect(blamesOf({ findings: merged(found, machineOf([{}, {}]).gpus) })).toBe(blames);
});
