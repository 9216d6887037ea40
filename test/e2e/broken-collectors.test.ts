// A collector that throws costs its own checks, and never the report. The faults are planted underneath the
// product: in Node's own functions, in what a worker answers, and in the system's limits.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withLibrary } from '../support/library';
import { survivorsOf } from '../support/processes';
import { checkOf, problemsOf } from '../support/report';
import { scratchFolder } from '../support/scratch';
import { CLI, onMachine } from '../support/simulate';

/** Code that makes a function of Node's throw for matching paths, as a sandbox does that forbids them. */
const forbid = (module, name, paths) => `{
  const module = require('node:${module}'), usual = module.${name};
  module.${name} = (...given) => {
    if (${paths}.test(given.map(String).join())) throw new Error('planted');
    return usual(...given);
  };
}`;

/** Code that changes each answer of a worker that has this field, as a worker of another version would. */
const damage = (field, change, when = 'true') => `{
  const parse = JSON.parse;
  JSON.parse = (...given) => {
    const message = parse(...given), value = message?.outcome?.value ?? message?.value;
    if (message?.type && value?.${field} !== undefined && ${when}) { ${change}; }
    return message;
  };
}`;

const NO_SHM = forbid('fs/promises', 'statfs', /shm/);
/** The clocks are sampled on such a timer while the memory is tested. */
const NO_QUICK_TIMERS = `{
  const usual = setInterval;
  setInterval = (callback, ms) => {
    if (ms < 100) throw new Error('planted');
    return usual(callback, ms);
  };
}`;
const erred = (report) => [
  ...new Set(report.checks.flatMap(({ id, status }) => (status === 'error' ? id : []))),
];

async function commandWith(fault, machine, ...args) {
  const preload = join(scratchFolder(), 'fault.cjs');
  writeFileSync(preload, fault);
  const { status, stdout, stderr, calls } = await onMachine(machine, [
    process.execPath,
    '-r',
    preload,
    CLI,
    ...args,
  ]);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(await survivorsOf(calls)).toEqual([]);
  return { status, stdout, stderr, calls };
}

async function reportWith(fault, machine, ...args) {
  const result = await commandWith(fault, machine, ...args, '--json');
  return { ...result, report: JSON.parse(result.stdout) };
}

test.each([
  ['shm', NO_SHM, []],
  ['lost-gpus', forbid('fs/promises', 'readdir', /bus.pci/), []],
  ['vulkan', forbid('fs/promises', 'readdir', /vulkan/), []],
  ['rdma', forbid('fs/promises', 'readdir', /infiniband/), []],
  ['programs', forbid('path', 'resolve', /planted/), ['--program', '/planted']],
  ['nvml', damage('graphicsProcesses', 'value.graphicsProcesses = 1'), []],
  ['memory', NO_QUICK_TIMERS, ['--level', 'standard', '--only', 'memory,memory-speed']],
])('a fault under %s costs that check, and raises no alarm', async (id, fault, args) => {
  const { status, report } = await reportWith(fault, 'tiny', ...args);
  expect(checkOf(report, id)).toMatchObject({
    status: 'error',
    summary: expect.stringMatching(/could not be collected: \w*Error: /),
  });
  expect(checkOf(report, 'kernels').status).toBe('pass');
  expect([status, report.verdict, ...problemsOf(report)]).toEqual([2, 'unknown']);
});

test('a fault that was found still fails the machine', async () => {
  const machine = { extends: 'tiny', faults: [{ kind: 'error', call: 'cuInit', code: 803 }] };
  const { status, report } = await reportWith(forbid('fs/promises', 'readdir', /bus.pci/), machine);
  expect([status, report.findings[0].code]).toEqual([1, 'compat-driver-conflict']);
});

test('no GPU is touched when it cannot be told who is using it', async () => {
  const { report, calls } = await reportWith(
    forbid('fs/promises', 'open', /os-release/),
    'tiny',
    '--level',
    'standard',
  );
  expect(erred(report)).toEqual(['occupancy']);
  expect(JSON.stringify(calls)).not.toMatch(/CtxRetain|CtxCreate/);
});

test('a fault in the middle of the full load ends it, and frees the GPU for the next check', async () => {
  const { result, calls } = await withLibrary(
    'tiny',
    `let isPlanted = false;
     ${damage('work', 'value.work = null', 'isPlanted')}
     const onProgress = ({ time }) => (isPlanted ||= time !== undefined);
     const broken = await doctor.diagnose({ level: 'deep', only: ['load'], durationMs: 1000, onProgress });
     isPlanted = false;
     return { broken, next: await doctor.diagnose() };`,
  );
  expect(erred(result.broken)).toEqual(['load']);
  expect([result.next.verdict, result.next.facts.lockWait]).toEqual(['ready', undefined]);
  expect(await survivorsOf(calls)).toEqual([]);
});

test('the library reports it when the system refuses to start any worker', async () => {
  const { result } = await withLibrary(
    'tiny',
    `process.env.HUGE = 'x'.repeat(2 ** 22); return doctor.diagnose();`,
  );
  expect(result.verdict).toBe('unknown');
  expect(result.findings[0].evidence.join()).toContain('E2BIG');
});

test('run says which check broke, and starts the job where the options allow that', async () => {
  const refused = await commandWith(NO_SHM, 'tiny', 'run', '--', 'echo', 'started');
  expect(refused.stdout).toBe('');
  expect(refused.stderr).toMatch(/shm check gave no answer/);
  const allowed = await commandWith(NO_SHM, 'tiny', 'run', '--fail-on', 'hardware', '--', 'echo', 'started');
  expect(allowed).toMatchObject({ status: 0, stdout: 'started\n' });
});

test('watch reports a reading that throws, and its recovery', async () => {
  const { result, calls } = await withLibrary(
    'tiny',
    `const seen = [];
     ${damage('graphicsProcesses', 'value.graphicsProcesses = 1', 'seen.length === 1')}
     for await (const report of doctor.watch({ intervalMs: 20 })) if (seen.push(report) === 3) break;
     return seen;`,
  );
  expect(result.map(({ verdict }) => verdict)).toEqual(['ready', 'unknown', 'ready']);
  expect(erred(result[1])).toEqual(['nvml']);
  expect(await survivorsOf(calls)).toEqual([]);
});
