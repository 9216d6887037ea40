import { dirname, join } from 'node:path';
import { withLibrary } from '../support/library';
import { survivorsOf } from '../support/processes';
import { describeIf } from '../support/requires';
import { CLI, hasVulkan, INSTALL_VULKAN, loadMachine, onMachine } from '../support/simulate';

const ROOT = join(dirname(CLI), '..');

/** Runs an async function of the built package on a machine, in a process that must end by itself. */
async function calling(machine, program, nodeFlags = []) {
  const script = `(${program})(require('gpu-doctor')).then((result) => console.log(JSON.stringify(result)))`;
  const { stdout, stderr, calls } = await onMachine(machine, [process.execPath, ...nodeFlags, '-e', script], {
    cwd: ROOT,
  });
  expect(stderr).toBe('');
  return { result: JSON.parse(stdout), calls };
}

test("the caller's process loads no addon and no driver, and hears of progress", async () => {
  const { result } = await calling('tiny', async ({ diagnose }) => {
    const messages = [];
    const { verdict } = await diagnose({ onProgress: ({ message }) => messages.push(message) });
    const loaded = process.report
      .getReport()
      .sharedObjects.filter((path) => /cuda|nvidia|vulkan|\.node$/.test(path));
    return { verdict, messages, loaded };
  });
  expect(result).toEqual({
    verdict: 'ready',
    messages: ['starting the driver', 'running kernels'],
    loaded: [],
  });
});

test('import gives the same objects as require, and starts nothing', async () => {
  const program = `async (required) => {
    const imported = await import('gpu-doctor');
    return Object.keys(required).filter((name) => imported[name] !== required[name]);
  }`;
  expect(await calling('tiny', program)).toEqual({ result: [], calls: [] });
});

test("workers get none of the caller's Node flags", async () => {
  const { result } = await calling(
    'tiny',
    async ({ diagnose }) => {
      process.env.NODE_OPTIONS = '--require /nonexistent';
      return (await diagnose()).verdict;
    },
    ['--max-old-space-size=200'],
  );
  expect(result).toBe('ready');
});

test('preflight gives the GPUs to use, or an error with the report', async () => {
  const { result } = await calling('flipped-bit', async ({ preflight, GpuNotReadyError }) => {
    const error = await preflight({ minGpus: 8, minMemory: '70GiB' }).catch((thrown) => thrown);
    return {
      error: [error instanceof GpuNotReadyError, error.name, error.message, error.report.verdict],
      picked: (await preflight({ pick: 2 })).usable,
      lenient: (await preflight({ failOn: 'driver' })).verdict,
      strict: await preflight({ pick: 2, strict: true }).catch(({ name }) => name),
      passive: await preflight({ level: 'passive' }).catch(({ name }) => name),
    };
  });
  expect(result).toEqual({
    error: [true, 'GpuNotReadyError', expect.stringMatching(/^cuda:5: /), 'not-ready'],
    picked: loadMachine('flipped-bit')
      .gpus.slice(0, 2)
      .map(({ uuid }) => uuid),
    lenient: 'not-ready',
    strict: 'GpuNotReadyError',
    passive: 'TypeError',
  });
});

test('concurrent calls do not take each other for a job', async () => {
  const machine = {
    extends: 'workstation',
    everyGpu: { computeMode: 'exclusive' },
    faults: [{ kind: 'delay', call: 'cuLaunchKernel', ms: 50 }],
  };
  const { result } = await calling(machine, ({ diagnose }) =>
    Promise.all([1, 2, 3].map(() => diagnose({ minMemory: '15GiB' }).then(({ summary }) => summary))),
  );
  expect(result).toEqual(Array(3).fill('1 GPU passed the quick level'));
});

test("an abort rejects with its reason and leaves no process, while the caller's timers run", async () => {
  const { result, calls } = await withLibrary(
    { extends: 'tiny', faults: [{ kind: 'hang', call: 'cuInit' }] },
    `const controller = new AbortController();
     const aborted = () => doctor.diagnose({ signal: controller.signal }).catch((reason) => reason);
     void untilCall('cuInit').then(() => controller.abort('enough'));
     return [await aborted(), await aborted()];`,
  );
  expect(result).toEqual(['enough', 'enough']);
  expect(await survivorsOf(calls)).toEqual([]);
});

test('a caller that blocks its own event loop does not make the driver look hung', async () => {
  const { result } = await withLibrary(
    { extends: 'tiny', faults: [{ kind: 'delay', call: 'cuInit', ms: 300 }] },
    `void untilCall('cuInit').then(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3000));
     return (await doctor.diagnose({ stepTimeoutMs: 2000 })).verdict;`,
  );
  expect(result).toBe('ready');
});

describe('probe', () => {
  test("gather names the first bad one of the caller's indices", async () => {
    const { result } = await calling('tiny-pair', async ({ probe }) => {
      const gather = (indices) => probe('gather', { device: 'cuda:1', size: 1000, indices });
      const huge = await gather(new BigInt64Array([5n, -(2n ** 63n)]));
      return [
        await gather([0, 999, 1000, -1, 2 ** 32]),
        await gather(new Int32Array([0, 999])),
        String(huge.firstBad.value),
      ];
    });
    const device = loadMachine('tiny-pair').gpus[1].uuid;
    expect(result).toEqual([
      { device, count: 5, badCount: 3, firstBad: { position: 2, value: 1000 } },
      { device, count: 2, badCount: 0, firstBad: null },
      '-9223372036854775808',
    ]);
  });

  test('the other probes give what they measured', async () => {
    const { result } = await calling('tiny', ({ probe }) =>
      Promise.all([
        probe('init'),
        probe('allocation'),
        probe('kernels'),
        probe('gather'),
        probe('events', { count: 7 }),
      ]),
    );
    expect(result).toMatchObject([
      { cudaVersion: '12.8' },
      { bytes: 524_288 },
      { mean: 2 },
      { badCount: 3 },
      { completed: 7 },
    ]);
  });

  test('a wrong answer or a bad argument rejects', async () => {
    const { result } = await calling({ extends: 'tiny', faults: [{ kind: 'empty-launch' }] }, ({ probe }) =>
      Promise.all(
        [
          probe('gather'),
          probe('gather', { device: 3 }),
          probe('gather', { indices: [0.5] }),
          probe('gather', { size: 0 }),
          probe('melt'),
        ].map((result) => result.catch(String)),
      ),
    );
    expect(result).toEqual([
      'GpuNotReadyError: cuda:0: The gather kernel gave a wrong result',
      'GpuNotReadyError: There is no GPU 3: CUDA sees 1 GPU',
      expect.stringMatching(/^TypeError: indices takes .* not 0\.5/),
      expect.stringMatching(/^TypeError: size takes /),
      expect.stringMatching(/^TypeError: name takes one of /),
    ]);
  });
});

describeIf(hasVulkan(), INSTALL_VULKAN)('the fence probe', () => {
  test('gives a shortage as its result', async () => {
    const { result } = await calling(
      { extends: 'tiny', vulkan: { driver: 'nvidia', maxFences: 9 } },
      ({ probe }) => probe('fences', { count: 20 }),
    );
    expect(result).toMatchObject({ requested: 20, created: 9, limitedBy: 'driver' });
  });
});
