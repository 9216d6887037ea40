// Healthy GPUs on platforms that change what the driver reports: unified memory, WSL, gVisor, MIG and MPS.
import { describeOnMadeUpHosts } from '../support/made-up-hosts';
import { checkOf, problemsOf } from '../support/report';
import { reportOn } from '../support/simulate';

const MiB = 2 ** 20;
const standard = (machine, only, ...more) =>
  reportOn(machine, '--level', 'standard', '--only', only, ...more);
const deep = (machine) => reportOn(machine, '--level', 'deep', '--duration', '1s', '--only', 'load');
const outcomeOf = ({ verdict, findings }) => [
  verdict,
  ...findings.filter(({ severity }) => severity !== 'info').map(({ code }) => code),
];
const measured = ({ facts }, name) =>
  facts.cuda.attempts.flatMap((attempt) =>
    Object.values(attempt.measured).flatMap((each) => each[name]?.value ?? []),
  );

describeOnMadeUpHosts('page cache', () => {
  const cached = { memory: '8MiB', pageCache: '7.75MiB' };

  test.each([
    ['an integrated GPU', { ...cached, integrated: true }],
    ['a NUMA node', cached],
  ])('is tested as free memory on %s', async (_name, everyGpu) => {
    const { report } = await standard({ extends: 'tiny', everyGpu, host: {} }, 'memory');
    expect(outcomeOf(report)).toEqual(['ready']);
    expect(measured(report, 'memory')[0].coveredBytes).toBeGreaterThan(7 * MiB);
  });

  test('does not shorten the copy that is timed', async () => {
    const { report } = await standard({ extends: 'tiny', everyGpu: cached }, 'memory-speed');
    expect(measured(report, 'deviceCopy')[0].bytes).toBe(MiB);
  });

  test('does not hide a bad memory cell', async () => {
    const faults = [{ kind: 'stuck-bit', offset: 6 * MiB, bit: 3 }];
    const { report } = await standard({ extends: 'tiny', everyGpu: cached, faults }, 'memory');
    expect(report.findings[0]).toMatchObject({ severity: 'fail', blame: 'hardware' });
  });
});

describe('our own workers are no job', () => {
  // The delay keeps a context open for several looks at NVML's list.
  const faults = [{ kind: 'delay', call: 'cuMemAlloc', minBytes: 2 * MiB, ms: 700, times: 1 }];

  test.each([
    [{ processIds: 'thread', listsEveryProcess: true }],
    [{ processIds: 'host' }],
    [{ processIds: 'sandbox' }],
  ])('with %j', async (listing) => {
    const { report } = await standard({ extends: 'tiny', faults, ...listing }, 'memory');
    expect(outcomeOf(report)).toEqual(['ready']);
  });

  test('and hide none that is listed beside them', async () => {
    const everyGpu = { processes: [{ pid: 5_000_000 }] };
    const machine = { extends: 'tiny', processIds: 'thread', listsEveryProcess: true, everyGpu };
    const { report } = await standard(machine, 'memory');
    expect(outcomeOf(report)).toEqual(['not-ready', 'device-busy']);
    expect(report.findings[0].evidence.filter((line) => line.startsWith('held by'))).toHaveLength(1);
  });
});

describe('two compute instances of one GPU instance', () => {
  const instance = { memory: '4MiB', sms: 2, gpuInstance: 1 };
  const machine = { extends: 'tiny', everyGpu: { mig: [instance, instance] } };

  test('each have all of the memory to test, and to reserve', async () => {
    const { report } = await standard(machine, 'memory,min-memory', '--min-memory', '3MiB');
    expect(outcomeOf(report)).toEqual(['ready']);
    expect(measured(report, 'memory').map(({ coveredBytes }) => coveredBytes > 3.5 * MiB)).toEqual([
      true,
      true,
    ]);
  });

  test('share it under load', async () => {
    const { report } = await deep(machine);
    expect(outcomeOf(report)).toEqual(['ready']);
    for (const { plannedBytes } of measured(report, 'loadMemory'))
      expect(plannedBytes).toBeGreaterThan(MiB / 2);
    expect(measured(report, 'loadMemory')).toHaveLength(2);
  });
});

describe('a start that hangs beside an MPS job', () => {
  const everyGpu = { processes: [{ pid: 900, type: 'mps', memory: '1MiB' }] };
  const check = (hang, ...args) =>
    reportOn(
      { extends: 'tiny', everyGpu, faults: [{ kind: 'hang', call: 'cuInit', ...hang }] },
      '--step-timeout',
      '2',
      ...args,
    );
  const onlyUnderMps = { unlessEnv: 'CUDA_MPS_PIPE_DIRECTORY' };

  test('is a wait for that job, whose GPU is left alone', async () => {
    const { report, calls } = await check(onlyUnderMps);
    expect(report.findings).toMatchObject([{ code: 'device-busy', severity: 'fail', blame: 'capacity' }]);
    expect(report.findings[0].fix.join()).not.toMatch(/reboot|reset/i);
    expect(calls.map(({ call }) => call)).not.toContain('cuDevicePrimaryCtxRetain');
  });

  test('is healthy at the passive level', async () => {
    expect(outcomeOf((await check(onlyUnderMps, '--level', 'passive')).report)).toEqual(['ready']);
  });

  test("is the driver's fault if it hangs without MPS too", async () => {
    expect((await check({})).report.findings[0]).toMatchObject({ code: 'probe-hung', blame: 'driver' });
  });
});

describeOnMadeUpHosts('on a made-up host', () => {
  test.each([
    ['page cache', {}, ['ready']],
    ['a hidden job beside it', { usedMemory: '2GiB' }, ['unknown', 'gpu-occupied']],
  ])("a container tells what uses a NUMA node's memory: %s", async (_name, used, outcome) => {
    const everyGpu = { pageCache: '70GiB', ...used };
    const machine = { extends: 'server-8gpu', gpus: 1, everyGpu, host: { container: 'docker' } };
    expect(outcomeOf((await standard(machine, 'counters')).report)).toEqual(outcome);
  });

  test('WSL2 gets the allowances of WDDM', async () => {
    const faults = [{ kind: 'slow', path: 'memory', factor: 0.16 }];
    const machine = { extends: 'tiny', faults, host: { kernel: 'wsl2' } };
    const { report, calls } = await standard(machine, 'memory-speed,min-memory', '--min-memory', '3MiB');
    expect(problemsOf(report)).toEqual([]);
    expect(checkOf(report, 'memory-speed').summary).toMatch(/beside the Windows desktop/);
    expect(calls.filter(({ call, bytes }) => call === 'cuMemAlloc' && bytes >= 3 * MiB)).toEqual([]);
  });

  test('nothing is said of the Xids of a GPU that refused to report them', async () => {
    const faults = [{ kind: 'error', call: 'nvmlDeviceRegisterEvents', gpu: 1, code: 3 }];
    const { report } = await standard(
      { extends: 'tiny-pair', faults, host: { kernelLog: 'forbidden' } },
      'counters',
    );
    const counters = report.checks.filter(({ id }) => id === 'counters');
    expect(counters.map(({ summary }) => summary.includes('Xids'))).toEqual([true, false]);
  });

  test.each([
    ['linux', true],
    ['gvisor', false],
  ])('under %s, the report says that no Xid came: %s', async (kernel, says) => {
    const { report } = await standard({ extends: 'tiny', host: { kernel } }, 'counters');
    expect(checkOf(report, 'counters').summary.includes('Xids')).toBe(says);
  });
});
