import { checkOf, problemsOf, statesOf, wordsOf } from '../support/report';
import { reportOn } from '../support/simulate';

const standard = (machine, ...flags) => reportOn(machine, '--level', 'standard', ...flags);
const only = (checkId, machine, ...flags) => standard(machine, '--only', checkId, ...flags);
const tinyWith = (...faults) => ({ extends: 'tiny', faults });

test('four healthy GPUs raise nothing, and have their speeds', async () => {
  const { report, calls } = await standard('small-quad');
  expect([report.verdict, ...problemsOf(report)]).toEqual(['ready']);
  for (const id of ['memory', 'sms', 'tensor', 'memory-speed', 'host-link', 'peers', 'leaks', 'counters']) {
    expect(checkOf(report, id).status).toBe('pass');
  }
  expect(checkOf(report, 'memory').summary).toMatch(/^28.8 MiB of 32 MiB free covered/);
  // The simulator's model: 85% of the memory bus, and 80% of a Gen4 x16 link.
  expect(report.devices[0].speeds.memoryGBps).toBeCloseTo(0.85 * 3352, -1);
  expect(report.devices[0].speeds.hostToDeviceGBps).toBeCloseTo(0.8 * 31.5, 0);

  // Each GPU's copies to the host are over before the next GPU's begin.
  const linkUsers = calls
    .filter(({ call, bytes }) => call === 'cuMemcpyHtoDAsync' && bytes === 2 ** 21)
    .map(({ gpu }) => gpu);
  expect(linkUsers.filter((gpu, place) => gpu !== linkUsers[place - 1])).toHaveLength(4);
});

test.each([
  ['bad-memory-cell', 'fail memory-corruption hardware 2', /flipped bits 0x00002000[^]*offset 0x/],
  ['bad-sm', 'fail wrong-result hardware 1', /SM 2 gave wrong FP32 results/],
  ['slow-link', 'warn link-degraded hardware 3', /Gen4 x4, and could run at Gen4 x16/],
  ['bad-peer-link', 'fail memory-corruption hardware 1', /cuda:1 to cuda:2/],
])('%s passes quick, and is caught at standard', async (name, problem, words) => {
  expect(problemsOf((await reportOn(name)).report)).toEqual([]);
  const { report } = await standard(name);
  expect(problemsOf(report)).toEqual([problem]);
  expect(wordsOf(report.findings[0])).toMatch(words);
});

test.each([
  [
    'memory',
    { kind: 'empty-launch', kernel: 'fill_pattern' },
    'fail memory-corruption hardware 0',
    /never written/,
  ],
  [
    'memory',
    { kind: 'empty-launch', kernel: 'check_pattern' },
    'fail wrong-result hardware 0',
    /missed a bit/,
  ],
  [
    'memory',
    { kind: 'empty-launch', kernel: 'check_pattern', after: 3 },
    'fail wrong-result hardware 0',
    /counted 0 cells/,
  ],
  [
    'memory',
    { kind: 'crash', call: 'cuLaunchKernel', kernel: 'check_pattern' },
    'fail probe-crashed driver 0',
    /cuLaunchKernel/,
  ],
  [
    'sms',
    { kind: 'empty-launch', kernel: 'sm_fp64' },
    'fail wrong-result hardware 0',
    /FP64: \d+ blocks wrote nothing/,
  ],
  ['sms', { kind: 'idle-sm', sm: 2 }, 'warn not-covered undetermined 0', /SM 2 could not be reached/],
  [
    'tensor',
    { kind: 'wrong-result', opcode: 'mma.bf16', sm: 3, bit: 20 },
    'fail wrong-result hardware 0',
    /SM 3 gave wrong BF16 tensor/,
  ],
  [
    'memory-speed',
    { kind: 'slow', path: 'memory', factor: 0.4 },
    'warn slow-device hardware 0',
    /this model reaches 3000 GB/,
  ],
  [
    'memory-speed',
    { kind: 'copy-flip', direction: 'DtoD' },
    'fail memory-corruption hardware 0',
    /copy within the GPU/,
  ],
  [
    'memory,counters',
    { kind: 'xid', call: 'cuLaunchKernel', kernel: 'fill_pattern', xid: 145, times: 1 },
    'warn nvlink-error undetermined 0',
    /Xid 145/,
  ],
  [
    'leaks',
    { kind: 'leak', call: 'cuEventCreate', bytes: 65_536 },
    'warn resource-leak driver 0',
    /more memory after 1,000 cycles/,
  ],
  [
    'memory,counters',
    { kind: 'counter', call: 'cuLaunchKernel', kernel: 'fill_pattern', counter: 'uncorrectedEcc', by: 1 },
    'fail ecc-uncorrectable hardware 0',
    /during the test/,
  ],
  [
    'memory,counters',
    { kind: 'counter', call: 'cuLaunchKernel', kernel: 'fill_pattern', counter: 'correctedEcc', by: 5 },
    'warn errors-growing hardware 0',
    /corrected ECC/,
  ],
  [
    'memory,counters',
    { kind: 'counter', call: 'cuLaunchKernel', kernel: 'fill_pattern', counter: 'pcieReplays', by: 100 },
    'warn errors-growing hardware 0',
    /PCIe replays/,
  ],
  [
    'memory,counters',
    { kind: 'xid', call: 'cuLaunchKernel', kernel: 'fill_pattern', xid: 119, times: 1 },
    'fail gsp-failure driver 0',
    /Xid 119/,
  ],
  [
    'memory,counters',
    { kind: 'error', call: 'nvmlDeviceGetHandleByIndex', code: 15, afterKernel: 'fill_pattern' },
    'fail gpu-fell-off-bus hardware 0',
    /during the test/,
  ],
])('%s finds %j', async (checkId, fault, problem, words) => {
  const { report } = await only(checkId, tinyWith(fault));
  expect(problemsOf(report)).toEqual([problem]);
  expect(wordsOf(report.findings[0])).toMatch(words);
});

test('tensor results that are wrong in the same way on every SM put our kernel in doubt', async () => {
  const { report, status } = await only(
    'tensor',
    tinyWith({ kind: 'wrong-result', opcode: 'mma.f16', bit: 20 }),
  );
  expect([status, checkOf(report, 'tensor').status, ...problemsOf(report), ...statesOf(report)]).toEqual([
    2,
    'error',
    'usable',
  ]);
});

test.each([
  ['memory-speed', { kind: 'slow', path: 'memory', factor: 0.7, gpu: 2 }, 'warn slow-device hardware 2'],
  ['host-link', { kind: 'slow', path: 'host', factor: 0.7, gpu: 2 }, 'warn link-degraded hardware 2'],
  ['peers', { kind: 'slow', path: 'peer', factor: 0.5, gpu: 2 }, 'warn link-degraded hardware 2'],
  ['peers', { kind: 'copy-flip', direction: 'peer', gpu: 2 }, 'fail memory-corruption hardware 2'],
  ['peers', { kind: 'crash', call: 'cuMemcpyPeerAsync', gpu: 2 }, 'fail probe-crashed driver 2'],
])('%s names the odd GPU of four for %j', async (checkId, fault, problem) => {
  expect(problemsOf((await only(checkId, { extends: 'small-quad', faults: [fault] })).report)).toEqual([
    problem,
  ]);
});

test.each([
  ['a slot with half the lanes', { pcie: { generation: 4, width: 8, maxWidth: 16 } }],
  ['a slot older than the card', { pcie: { generation: 3, width: 16, cardGeneration: 5 } }],
  ['gaps in the SM numbers', { smIds: [0, 1, 4, 7] }],
  ['no tensor cores', { capability: '6.1' }],
  ['only FP16 tensor cores', { capability: '7.5' }],
  [
    'old ECC counts',
    { nvml: { eccErrors: { volatile: { corrected: 900, uncorrected: 0 } }, pcieReplays: 5000 } },
  ],
  ['a MIG slice', { memory: '16MiB', mig: [{ memory: '4MiB', sms: 2 }] }],
])('a healthy GPU with %s raises nothing', async (_, everyGpu) => {
  const { report } = await standard({ extends: 'tiny', everyGpu });
  expect([report.verdict, ...problemsOf(report)]).toEqual(['ready']);
});

test("an application's Xid during the test is only information", async () => {
  const { report } = await only(
    'memory,counters',
    tinyWith({ kind: 'xid', call: 'cuLaunchKernel', kernel: 'fill_pattern', xid: 13, times: 1 }),
  );
  expect(report.findings.map(({ severity, code }) => `${severity} ${code}`)).toContain('info xid-app-fault');
  expect(report.verdict).toBe('ready');
});

test("another MIG instance's contained memory error is only information", async () => {
  const faults = [{ kind: 'xid', call: 'cuLaunchKernel', kernel: 'fill_pattern', xid: 94, times: 1 }];
  const everyGpu = { memory: '16MiB', mig: [{ memory: '4MiB', sms: 2 }] };
  const { report } = await only('memory,counters', { extends: 'tiny', everyGpu, faults });
  expect(problemsOf(report)).toEqual([]);
  expect(report.findings.map(({ summary }) => summary)).toContainEqual(expect.stringContaining('Xid 94'));
});

test('GPUs that are all far below a sound link, as behind a narrow switch, are only noted', async () => {
  const faults = [{ kind: 'slow', path: 'host', factor: 0.28 }];
  const { report } = await only('host-link', { extends: 'tiny-pair', faults });
  expect(problemsOf(report)).toEqual([]);
  expect(wordsOf(report.findings.find(({ code }) => code === 'link-degraded'))).toMatch(
    /Gen4 x16 link can carry/,
  );
});

test('when every pair of GPUs corrupts its copies, no card is blamed', async () => {
  const faults = [{ kind: 'copy-flip', direction: 'peer' }];
  const { report } = await only('peers', { extends: 'small-quad', faults });
  expect(report.findings.filter(({ severity }) => severity === 'fail')).toMatchObject([
    {
      code: 'memory-corruption',
      blame: 'undetermined',
      device: null,
      fix: [expect.stringContaining('IOMMU'), expect.stringContaining('NCCL_P2P_DISABLE')],
    },
  ]);
  expect(statesOf(report)).not.toContain('faulty');
});

test('a test of a sliver of memory says so', async () => {
  const everyGpu = { memory: '64MiB', usedMemory: '60MiB' };
  const { report } = await only('memory', { extends: 'tiny', everyGpu }, '--force');
  expect(problemsOf(report)).toEqual(['warn not-covered undetermined 0']);
  expect(report.findings[0].summary).toMatch(/only 3.6 MiB of the GPU's 64 MiB/);
});

test('memory that cannot be allocated is said to be uncovered', async () => {
  const { report } = await only(
    'memory',
    { extends: 'small-quad', everyGpu: { unallocatableMemory: '20MiB' } },
    '--device',
    '0',
  );
  expect(report.findings[0]).toMatchObject({
    code: 'not-covered',
    summary: expect.stringMatching(/only 1\d MiB of the 28.8 MiB/),
  });
});

test('an occupied GPU is left alone, unless forced', async () => {
  const machine = { extends: 'workstation', everyGpu: { processes: [{ pid: 4242, memory: '2GiB' }] } };
  const { report, status, calls } = await standard(machine);
  expect([status, ...problemsOf(report)]).toEqual([2, 'warn gpu-occupied capacity 0']);
  expect(calls.filter(({ kernel }) => /pattern|^sm_/.test(kernel ?? ''))).toEqual([]);
  expect(checkOf((await only('sms', machine, '--force')).report, 'sms').status).toBe('pass');
});

test.each([
  ['store', "a kernel's stores"],
  ['load', "a kernel's loads"],
])('a link that damages only a %s from a kernel is found', async (access, words) => {
  const faults = [{ kind: 'peer-access-flip', access, gpu: 0, offset: 70_001, bit: 3 }];
  const { report } = await only('peers', { extends: 'tiny-pair', faults });
  expect(report.verdict).toBe('not-ready');
  expect(report.summary).toContain(`Data changed in ${words}`);
});

test('compute rates follow the GPU, and stand beside the published figures', async () => {
  const faults = [{ kind: 'slow', path: 'compute', factor: 0.5, gpu: 1 }];
  const { report } = await only('sms,tensor', { extends: 'tiny-pair', faults });
  const [healthy, slow] = report.devices;
  for (const name of ['fp32TFLOPS', 'tensorTFLOPS'])
    expect(slow.speeds[name] / healthy.speeds[name]).toBeCloseTo(0.5, 1);
  expect(healthy.expectedSpeeds).toMatchObject({ memoryGBps: { floor: 1905 }, fp32TFLOPS: null });
});

test('a low application clock is information at the quick level', async () => {
  const nvml = { applicationSmClockMhz: 480, defaultApplicationSmClockMhz: 1980 };
  const { report } = await reportOn({ extends: 'tiny', everyGpu: { nvml } });
  expect(report.findings.map(({ severity, code }) => `${severity} ${code}`)).toContain(
    'info clocks-held-low',
  );
});
