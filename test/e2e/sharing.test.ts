// A check beside other checks, beside jobs, and under a scheduler that stops or kills processes.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkOffsetOf } from '../../lib/probes/lock-layout';
import { hasPython } from '../simulator/host/python.cjs';
import { withLibrary } from '../support/library';
import { gate } from '../support/pacing';
import { problemsOf } from '../support/report';
import { describeIf } from '../support/requires';
import { CLI, onMachine, startOnMachine } from '../support/simulate';

const CHECK = [process.execPath, CLI, '--python', 'none', '--json'];
const slowOnce = (ms) => ({ kind: 'delay', call: 'cuMemHostAlloc', ms, times: 1 });
const isSlowCall = ({ call }) => call === 'cuMemHostAlloc';
const waitForSlowCall = 'until grep -q cuMemHostAlloc "$SIMULATED_MACHINE_DIR/calls"; do sleep 0.02; done';
const waitForWorkersToEnd = `for pid in $(grep -o '"pid":[0-9]*' "$SIMULATED_MACHINE_DIR/calls" | cut -d: -f2 | sort -u); do
  while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.02; done
done`;

async function reportsOf(machine, script) {
  const { stdout } = await onMachine(machine, [
    'bash',
    '-c',
    `check() { gpu-doctor --python none --json "$@" | tr -d '\\n' | awk 1; }; ${script}; wait`,
  ]);
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

describe('checks of one GPU', () => {
  test('wait for each other, so that none is locked out of an exclusive GPU', async () => {
    const { fault, file } = gate();
    const { result: reports } = await withLibrary(
      { extends: 'tiny', everyGpu: { computeMode: 'exclusive' }, faults: [fault] },
      `const execFile = require('node:util').promisify(require('node:child_process').execFile);
       const command = () => execFile('gpu-doctor', ['--json']).then(({ stdout }) => JSON.parse(stdout));
       const first = command();
       await untilCall('cuEvent');
       const onProgress = ({ message }) => message.startsWith('waiting') && fs.rmSync(${JSON.stringify(file)});
       return Promise.all([first, command(), doctor.diagnose({ onProgress })]);`,
    );
    expect(reports.map(({ verdict }) => verdict)).toEqual(['ready', 'ready', 'ready']);
    const summaries = reports.map(({ checks }) => checks.find(({ id }) => id === 'occupancy').summary);
    expect(summaries.some((summary) => /a wait of .* for another check/.test(summary))).toBe(true);
  });

  test('do not wait for a check of another GPU', async () => {
    const machine = { extends: 'tiny-pair', faults: [{ kind: 'hang', call: 'cuMemHostAlloc', gpu: 0 }] };
    const script = `gpu-doctor --device 0 >/dev/null & first=$!; ${waitForSlowCall}; check --device 1; kill $first`;
    const [{ verdict, facts }] = await reportsOf(machine, script);
    expect([verdict, facts.lockWait]).toEqual(['ready', undefined]);
  });

  test('give up on a holder that does not finish, and do not fail the node for it', async () => {
    const faults = [{ kind: 'hang', call: 'cuMemHostAlloc', times: 1 }];
    const machine = { extends: 'tiny', everyGpu: { computeMode: 'exclusive' }, faults };
    const script = `gpu-doctor >/dev/null & first=$!; ${waitForSlowCall}; kill -STOP $first; check; kill -KILL $first; ${waitForWorkersToEnd}; check`;
    const [behindStopped, afterDeath] = await reportsOf(machine, script);
    expect([behindStopped.verdict, behindStopped.facts.lockWait.gaveUp]).toEqual(['unknown', true]);
    expect(afterDeath.verdict).toBe('ready');
  });

  test('take turns across threads too', async () => {
    const { result } = await withLibrary(
      { extends: 'tiny', everyGpu: { computeMode: 'exclusive' }, faults: [slowOnce(500)] },
      `const { Worker, parentPort } = require('node:worker_threads');
       if (parentPort) { parentPort.postMessage((await doctor.diagnose()).verdict); process.exit(); }
       const inThread = () => new Promise((resolve) => new Worker(__filename).on('message', resolve));
       return Promise.all([inThread(), inThread()]);`,
    );
    expect(result).toEqual(['ready', 'ready']);
  });

  test('agree with every other release on which byte stands for a GPU', () => {
    expect(checkOffsetOf('a')).toBe(2 ** 40 + 0xe40c292c * 4);
  });
});

describeIf(hasPython(), 'apt-get install python3')('under the deep load', () => {
  test('a job that arrives gets the memory, and the verdict is unknown', async () => {
    const job = `
import ctypes, os, time
while 'check_pattern' not in open(os.environ['SIMULATED_MACHINE_DIR'] + '/calls').read(): time.sleep(0.02)
cuda, context, pointer = ctypes.CDLL('libcuda.so.1'), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0); cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0); cuda.cuCtxSetCurrent(context)
while cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(3 << 20)): time.sleep(0.05)
input()`;
    const script = `gpu-doctor --python none --json --level deep --duration 1h --only load | tee >(tail -1 | python3 -c "$0")`;
    const report = JSON.parse((await onMachine('tiny', ['bash', '-c', script, job])).stdout);
    expect([report.verdict, ...problemsOf(report)]).toEqual(['unknown', 'warn gpu-occupied capacity 0']);
    expect(report.findings[0].summary).toMatch(/^A job arrived/);
  });
});

test.each([
  ['the whole check', (parent, worker) => [parent, worker]],
  ['only a worker', (_parent, worker) => [worker]],
])('stopping %s for longer than the step limit is no hang', async (_name, chosen) => {
  const { fault, isReached, open } = gate();
  const run = startOnMachine({ extends: 'tiny', faults: [fault] }, [...CHECK, '--step-timeout', '2']);
  const pids = chosen(run.child.pid, (await run.waitForCall(isReached)).pid);
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  await sleep(2500);
  open();
  for (const pid of pids) process.kill(pid, 'SIGCONT');
  expect(problemsOf(JSON.parse((await run.finished).stdout))).toEqual([]);
});

test('a worker that is killed from outside is tried again, and blames nothing', async () => {
  const run = startOnMachine({ extends: 'tiny', faults: [slowOnce(100_000)] }, CHECK);
  const { pid } = await run.waitForCall(isSlowCall);
  expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toContain('gpu-doctor cuda');
  process.kill(pid, 'SIGKILL');
  const report = JSON.parse((await run.finished).stdout);
  expect([report.verdict, ...problemsOf(report)]).toEqual(['ready']);
});

test('a check runs in a working folder that has been deleted', async () => {
  const script = 'cd "$SIMULATED_MACHINE_DIR"; mkdir gone; cd gone; rmdir ../gone; gpu-doctor run -- true';
  expect((await onMachine('tiny', ['bash', '-c', script])).status).toBe(0);
});
