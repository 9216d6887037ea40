import { survivorsOf } from '../support/processes';
import { checkOf, problemsOf, wordsOf } from '../support/report';
import { CLI, reportOn, startOnMachine } from '../support/simulate';

const deep = (machine, seconds) =>
  reportOn(machine, '--level', 'deep', '--only', 'load', '--duration', seconds);

test('fails-when-hot passes standard, and is caught at deep', async () => {
  expect(problemsOf((await reportOn('fails-when-hot', '--level', 'standard')).report)).toEqual([]);
  // The load ends at the first wrong result.
  const { report } = await reportOn('fails-when-hot', '--level', 'deep', '--device', '1', '--duration', '30');
  expect(problemsOf(report)).toEqual(['fail wrong-result hardware 1']);
  expect(report.summary).toMatch(/SM 3 gave wrong FP32 results under load, at \d+ C/);
  expect(wordsOf(report.findings[0])).toContain('confirm the fault: `gpu-doctor --level deep`');
  const { load } = report.devices[1];
  expect(load.at(-1).temperatureC).toBeGreaterThan(load[0].temperatureC);
  expect(load.every(({ computeGops }) => computeGops > 0)).toBe(true);
});

test('memory that fails only when hot is caught', async () => {
  const faults = [{ kind: 'stuck-bit', offset: '2MiB', bit: 3, aboveC: 80 }];
  const { report } = await deep(
    { extends: 'tiny', everyGpu: { underLoad: { temperatureC: 90, seconds: 2 } }, faults },
    '60',
  );
  expect(problemsOf(report)).toEqual(['fail memory-corruption hardware 0']);
});

test.each([
  [0x20, ['warn throttled hardware 0']],
  [0x4, []],
])('under load, clock reason %d gives %j', async (clockEventReasons, problems) => {
  const { report } = await deep(
    { extends: 'tiny', everyGpu: { underLoad: { temperatureC: 88, seconds: 0.5, clockEventReasons } } },
    '3',
  );
  expect(problemsOf(report)).toEqual(problems);
  if (problems.length > 0)
    expect(wordsOf(report.findings[0])).toMatch(/software thermal slowdown in \d+ of \d+ samples/);
});

test('Ctrl-C frees the GPUs, and prints what was found so far', async () => {
  const machine = {
    extends: 'tiny-pair',
    faults: [{ kind: 'wrong-result', opcode: 'fma.rn.f64', sm: 1, bit: 9, gpu: 1 }],
  };
  const run = startOnMachine(
    machine,
    [process.execPath, CLI, '--level', 'deep', '--duration', '1h', '--verbose'],
    {
      detached: true,
    },
  );
  // The load is the second process to test the SMs of a GPU, and it starts on memory once it has results from them.
  const hasLoaded = ({ kernel, gpu, pid }, _place, calls) => {
    if (kernel !== 'check_pattern' || gpu !== 0) return false;
    const testsOfSms = calls.filter((call) => call.gpu === 0 && call.kernel?.startsWith('sm_'));
    return pid === [...new Set(testsOfSms.map((call) => call.pid))][1];
  };
  await run.waitForCall(hasLoaded);
  process.kill(-run.child.pid, 'SIGINT');
  const { status, stdout, calls } = await run.finished;
  expect(status).toBe(1);
  expect(stdout).toMatch(/load +cuda:0: results were correct for [^]*was stopped/);
  expect(stdout).toMatch(/SM 1 gave wrong FP64[^]*The check was interrupted/);
  expect(await survivorsOf(calls)).toEqual([]);
});

test('the load keeps other launches queued while it sleeps on one, and reports its share of the limit', async () => {
  const { report, calls } = await deep('tiny', '3');
  expect(checkOf(report, 'load').summary).toMatch(/a median of 640 W \(91% of the power limit\)/);
  const arithmetic = calls.filter(({ kernel }) => kernel?.startsWith('sm_'));
  // The first pass waits for the stream after each launch. The load that follows it never does.
  const load = arithmetic.slice(arithmetic.findLastIndex(({ call }) => call === 'cuStreamSynchronize') + 1);
  let queued = 0;
  const queuedAtWaits = load.flatMap(({ call }) => {
    if (call === 'cuLaunchKernel') queued++;
    return call === 'cuEventSynchronize' ? queued-- : [];
  });
  expect(new Set(queuedAtWaits.slice(0, -15))).toEqual(new Set([16]));
});

test('a load that draws little power is not a pass', async () => {
  const { report } = await deep({ extends: 'tiny', everyGpu: { underLoad: { powerW: 75 } } }, '3');
  expect([report.verdict, ...problemsOf(report)]).toEqual(['unknown', 'warn not-covered undetermined 0']);
});

test('a capped card is reported once for each setting, and is not blamed', async () => {
  const everyGpu = {
    nvml: { powerLimitW: 200, defaultPowerLimitW: 700 },
    underLoad: { seconds: 0, powerW: 199, smClockMhz: 480, clockEventReasons: 4 },
  };
  const { report } = await reportOn({ extends: 'tiny', everyGpu }, '--level', 'deep', '--duration', '2');
  expect([report.verdict, ...problemsOf(report)]).toEqual([
    'ready',
    'warn power-limit-low environment 0',
    'warn clocks-held-low environment 0',
  ]);
  expect(wordsOf(report.findings[0])).toContain('--power-limit=700');
});

test.each([
  ['cp.async', 'sm_matrix_product', 'matrix product'],
  ['ldmatrix', 'sm_matrix_product', 'matrix product'],
  ['mma.tf32', 'sm_tensor_tf32', 'TF32 tensor'],
  ['atom.global', 'sm_global_atomics', 'global atomic'],
])('a wrong %s is caught once the GPU is hot', async (opcode, kernel, words) => {
  const { report } = await deep(
    {
      extends: 'tiny',
      everyGpu: { underLoad: { temperatureC: 90, seconds: 1 } },
      faults: [{ kind: 'wrong-result', opcode, kernel, sm: 1, thread: 70, bit: 1, aboveC: 80 }],
    },
    '60',
  );
  expect(report.summary).toContain(`SM 1 gave wrong ${words} results under load`);
});
