import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withEnoughSeconds } from '../support/pacing';
import { survivorsOf } from '../support/processes';
import { checkOf, problemsOf, statesOf, wordsOf } from '../support/report';
import { scratchFolder } from '../support/scratch';
import { CLI, onMachine, reportOn, startOnMachine } from '../support/simulate';

const CONTEXT = 'cuDevicePrimaryCtxRetain';
const quadWith = (...faults) => ({ extends: 'small-quad', faults });
const ONLY_1_FAULTY = ['usable', 'faulty', 'usable', 'usable'];

describe('a driver that hangs or crashes', () => {
  test.each([
    ['hang', CONTEXT, 'probe-hung'],
    ['hang', 'cuMemAlloc', 'probe-hung'],
    ['hang', 'cuStreamSynchronize', 'probe-hung'],
    ['hang', 'cuInit', 'probe-hung'],
    ['crash', CONTEXT, 'probe-crashed'],
    ['crash', 'cuLaunchKernel', 'probe-crashed'],
    ['crash', 'cuInit', 'probe-crashed'],
  ])('%s in %s names the GPU and the call, and spares the others', async (kind, call, code) => {
    const { report, status, calls } = await reportOn(quadWith({ kind, call, gpu: 1 }), '--step-timeout', '2');
    expect([status, ...problemsOf(report)]).toEqual([1, `fail ${code} driver 1`]);
    expect(report.summary).toContain(call);
    expect(statesOf(report)).toEqual(ONLY_1_FAULTY);
    expect(await survivorsOf(calls)).toEqual([]);
  });

  test.each([
    ['hang', 'probe-hung'],
    ['crash', 'probe-crashed'],
  ])('a %s that does not repeat is not forgiven, nor blamed on the driver', async (kind, code) => {
    const { report } = await reportOn(
      quadWith({ kind, call: 'cuLaunchKernel', gpu: 1, times: 1 }),
      '--step-timeout',
      '2',
    );
    expect(problemsOf(report)).toEqual([`fail ${code} undetermined 1`]);
    expect(statesOf(report)).toEqual(ONLY_1_FAULTY);
  });

  test('cuInit that hangs for every GPU is one finding', async () => {
    const { report } = await reportOn(quadWith({ kind: 'hang', call: 'cuInit' }), '--step-timeout', '1');
    expect(problemsOf(report)).toEqual(['fail probe-hung driver']);
  });

  test.each([
    ['hang', 'fail probe-hung driver'],
    ['crash', 'warn probe-crashed driver'],
  ])('a %s in NVML leaves the kernels their say', async (kind, problem) => {
    const { report } = await reportOn(
      { extends: 'tiny', faults: [{ kind, call: 'nvmlInit' }] },
      '--step-timeout',
      '2',
    );
    expect(problemsOf(report)).toEqual([problem]);
    expect(checkOf(report, 'kernels').status).toBe('pass');
  });

  test('a deadline does not count the queue for contexts', async () => {
    const { report } = await reportOn(
      { extends: 'server-8gpu', faults: [{ kind: 'delay', call: CONTEXT, ms: 500 }] },
      '--step-timeout',
      '3',
    );
    expect(report.verdict).toBe('ready');
  });

  test('what the driver prints stays out of the JSON', async () => {
    const { report, stderr } = await reportOn(
      quadWith({ kind: 'print', call: 'cu*', text: '{"type":"done"} WARNING\n' }),
    );
    expect([report.verdict, stderr]).toEqual(['ready', '']);
  });
});

describe('errors at start-up', () => {
  test.each([
    ['cuInit', {}, 'warn cuda-init-unknown driver'],
    [CONTEXT, { gpu: 2 }, 'warn cuda-init-unknown driver 2'],
  ])('one from %s clears on a second try, and leaves a warning', async (call, where, problem) => {
    const { report, status } = await reportOn(
      quadWith({ kind: 'error', call, code: 999, times: 1, ...where }),
    );
    expect([status, ...problemsOf(report)]).toEqual([0, problem]);
    expect(report.usable).toHaveLength(4);
  });

  test('one that passes only with fewer GPUs does not clear', async () => {
    const { report } = await reportOn(
      quadWith({ kind: 'error', call: CONTEXT, code: 999, gpu: 1, whileVisible: 2 }),
    );
    expect(problemsOf(report)).toEqual(['fail cuda-init-unknown driver 1']);
  });

  test('an error in a later call does not clear', async () => {
    const { report } = await reportOn(
      quadWith({ kind: 'error', call: 'cuMemAlloc', code: 1, gpu: 1, times: 1 }),
    );
    expect(problemsOf(report)).toEqual(['fail driver-call-failed undetermined 1']);
  });

  test('one GPU that stops cuInit is found, and --pick can do without it', async () => {
    const machine = quadWith({ kind: 'error', call: 'cuInit', code: 101, gpu: 1 });
    const { report } = await reportOn(machine);
    expect(statesOf(report)).toEqual(ONLY_1_FAULTY);
    expect(wordsOf(report.findings[0])).toMatch(/export CUDA_VISIBLE_DEVICES=GPU-\w+,GPU-\w+,GPU-\w+`/);
    expect((await reportOn(machine, '--pick', '3')).status).toBe(0);
    // A job that only means to use another GPU would still not start.
    expect((await reportOn(machine, '--device', '0')).status).toBe(1);
  });

  test('the search for a culprit keeps to the GPUs that the user allows', async () => {
    const machine = {
      ...quadWith({ kind: 'error', call: 'cuInit', code: 101, gpu: 1 }),
      env: { CUDA_VISIBLE_DEVICES: '3,1' },
    };
    const { report, calls } = await reportOn(machine);
    expect(report.devices.slice(0, 2)).toMatchObject([
      { nvmlIndex: 3, state: 'usable' },
      { nvmlIndex: 1, state: 'faulty' },
    ]);
    expect(calls.filter(({ call }) => call === CONTEXT).map(({ gpu }) => gpu)).toEqual([3]);
  });
});

describe('ending early', () => {
  const hanging = quadWith({ kind: 'hang', call: 'cuLaunchKernel', gpu: 1 });
  const hasHung = ({ call, gpu }) => call === 'cuLaunchKernel' && gpu === 1;

  test('--timeout gives unknown, with what was found', async () => {
    const { report, status, calls } = await withEnoughSeconds(
      (seconds) => reportOn(hanging, '--timeout', String(seconds), '--step-timeout', '100'),
      ({ report }) => report.usable.length === 3,
    );
    expect([status, ...problemsOf(report)]).toEqual([2, 'warn check-incomplete undetermined']);
    expect(statesOf(report)).toEqual(['usable', 'untested', 'usable', 'usable']);
    expect(await survivorsOf(calls)).toEqual([]);
  });

  test('no worker outlives a parent that is killed', async () => {
    const run = startOnMachine(hanging, [process.execPath, CLI]);
    await run.waitForCall(hasHung);
    const calls = run.readCalls();
    expect(await survivorsOf(calls)).not.toEqual([]);
    run.child.kill('SIGKILL');
    await run.finished;
    expect(await survivorsOf(calls, 10_000)).toEqual([]);
  });
});

test.each([
  ['missing', null, /Could not locate the bindings file/],
  ['damaged', 'not a library', /gpu_doctor\.node: (file too short|invalid ELF header)/],
])('a %s addon gives unknown, and the reason', async (_, content, reason) => {
  const root = scratchFolder();
  cpSync(dirname(CLI), join(root, 'dist'), { recursive: true });
  cpSync('package.json', join(root, 'package.json'));
  const folder = join(root, 'prebuilds', `linux-${process.arch}`);
  mkdirSync(folder, { recursive: true });
  if (content) writeFileSync(join(folder, 'gpu_doctor.node'), content);
  const { status, stdout } = await onMachine('tiny', [process.execPath, join(root, 'dist/cli.js'), '--json']);
  const report = JSON.parse(stdout);
  expect([status, ...problemsOf(report)]).toEqual([2, 'warn addon-unavailable environment']);
  expect(wordsOf(report.findings[0])).toMatch(reason);
});
