// A job under `run` must not be able to tell that it is wrapped.
import { join } from 'node:path';
import { withLibrary } from '../support/library';
import { isRunning } from '../support/processes';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';
import { onMachine } from '../support/simulate';
import { hasBubblewrap } from '../simulator/host/made-up-host.cjs';
import { hasPython } from '../simulator/host/python.cjs';

const RUN = 'gpu-doctor run --python none --';
const TERMINAL = join(__dirname, '../support/terminal.py');

const inShell = (script, cwd = scratchFolder()) => onMachine('tiny', ['bash', '-c', script], { cwd });
const onTerminal = async (script, action, cwd = scratchFolder(), machine = 'tiny') =>
  (await onMachine(machine, ['python3', TERMINAL, script, action], { cwd })).stdout;

test("it gets the shell's descriptor limit, descriptors and ignored signals, and bytes in any encoding", async () => {
  const job = `sh -c 'ulimit -Sn; grep SigIgn /proc/self/status; printf %s "$1$WORD" | od -An -tx1; echo kept >&5' sh $'\\xe9'`;
  const script = `ulimit -Sn 1000; export WORD=$'\\xff'; trap '' HUP; exec 5>&1; ${job}; echo --; ${RUN} ${job}; true`;
  const [bare, wrapped] = (await inShell(script)).stdout.split('--\n').map((text) => text.split('\n').sort());
  expect(bare).toEqual(expect.arrayContaining(['1000', ' e9 ff', 'kept']));
  expect(wrapped).toEqual(bare);
});

test('it gets no descriptor of ours, and a pipe stays blocking for its other writers', async () => {
  const job = `sh -c 'ls /proc/self/fd; grep flags /proc/$0/fdinfo/1' $$`;
  const { stdout } = await inShell(`exec > >(cat) 2>&1; ${job}; ${RUN} ${job}; true`);
  const [bare, wrapped] = stdout.split(/^gpu-doctor: .*\n/m);
  expect([bare, wrapped]).toEqual([expect.stringContaining('flags'), bare]);
});

describe('a file', () => {
  const ERROR = 'echo RuntimeError: CUDA error: invalid device ordinal';
  const conclusionOf = async (script) =>
    (await inShell(`${script}; echo $?; tail -n 1 log`)).stdout.split('\n').slice(0, 2);

  test("is the job's own, and is read even after the job has emptied it", async () => {
    const job = `test -f /dev/stdout || exit 9; ${ERROR} >/dev/stderr; exit 3`;
    expect(await conclusionOf(`${RUN} sh -c '${job}' >>log 2>&1`)).toEqual([
      '3',
      expect.stringContaining('pass now'),
    ]);
  });

  test.each([
    ['an earlier job', `${ERROR} >log; ${RUN} false >>log 2>&1`],
    [
      'a neighbour',
      `(until [ -e up ]; do sleep 0.05; done; ${ERROR}; touch said) >>log &
       ${RUN} sh -c 'touch up; until [ -e said ]; do sleep 0.05; done; false' >>log 2>&1`,
    ],
  ])('does not give the job the error of %s', async (_who, script) => {
    expect(await conclusionOf(script)).toEqual(['1', expect.stringContaining('no sign of a GPU problem')]);
  });
});

test('output that could not be passed on is no success', async () => {
  const { status, stderr } = await inShell(`${RUN} echo result >/dev/full`);
  expect([status, stderr]).toEqual([1, expect.stringContaining('could not be written (ENOSPC)')]);
  expect(stderr.match(/ENOSPC/g)).toHaveLength(1);
});

test('a real-time signal is passed on', async () => {
  const job = `trap "exit 5" 35; kill -35 $PPID; while :; do sleep 0.05; done`;
  expect((await inShell(`${RUN} sh -c '${job}'`)).status).toBe(5);
});

test('death by a real-time signal is a failure', async () => {
  const { status, stderr } = await inShell(`${RUN} bash -c 'kill -40 $$'`);
  expect([status, stderr]).toEqual([168, expect.stringContaining('killed by SIGRTMIN+6')]);
});

describeIf(hasPython(), 'apt-get install python3')('on a terminal', () => {
  test('it sees a terminal, with its size and its resizes', async () => {
    const job = `test -t 1 -a -t 2 && stty size <&1; echo go; until [ "$(stty size <&2)" = "50 132" ]; do sleep 0.05; done; echo resized`;
    expect(await onTerminal(`${RUN} sh -c '${job}'`, 'resize')).toMatch(/24 80\r\ngo\r\nresized\r\n/);
  });

  test('on Ctrl-Z its last output is shown before run stops, and it goes on after fg', async () => {
    const job = `trap "echo restored; kill -STOP \\$\\$; echo resumed; exit" TSTP; kill -TSTP 0; while :; do sleep 0.05; done`;
    const shown = await onTerminal(
      `set -m; ${RUN} sh -c '${job}'; echo status-$?; fg >/dev/null`,
      'interrupt',
    );
    expect(shown.match(/^(restored|status-\d+|resumed)/gm)).toEqual(['restored', 'status-148', 'resumed']);
  });

  test('Ctrl-C ends a loop around run', async () => {
    const command = `${RUN} sh -c 'echo go; exec sleep 20'`;
    const shown = await onTerminal(`for n in 1 2; do echo round-$n; ${command}; done`, 'interrupt');
    expect(shown.match(/round-\d/g)).toEqual(['round-1']);
  });

  test('Ctrl-C ends a loop around a check, which still reports', async () => {
    const machine = { extends: 'tiny', faults: [{ kind: 'hang', call: 'cuMemAlloc' }] };
    const announce = `(until grep -q cuMemAlloc $SIMULATED_MACHINE_DIR/calls; do sleep 0.02; done; echo go) &`;
    const script = `${announce} for n in 1 2; do echo round-$n; gpu-doctor --python none; done`;
    const shown = await onTerminal(script, 'interrupt', undefined, machine);
    expect(shown.match(/round-\d|UNKNOWN/g)).toEqual(['round-1', 'UNKNOWN']);
  });
});

describeIf(hasBubblewrap(), 'apt-get install bubblewrap')('in a sandbox', () => {
  test('as PID 1 it reaps orphans', async () => {
    const job = `for n in 1 2 3; do (true &); done; while grep -qs "^State:.Z" /proc/[0-9]*/status; do sleep 0.05; done`;
    const sandbox = 'bwrap --dev-bind / / --unshare-pid --as-pid-1 --proc /proc';
    expect((await inShell(`timeout 100 ${sandbox} ${RUN} bash -c '${job}'`)).status).toBe(0);
  });

  test("a full disk is the job's own error", async () => {
    const inside = `${RUN} seq 100000 >disk/log`;
    const { status, stderr } = await inShell(
      `mkdir disk; bwrap --dev-bind / / --size 65536 --tmpfs $PWD/disk sh -c '${inside}'`,
    );
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^seq: /m)]);
  });
});

test('supervise ends a job whose input fails, and rejects', async () => {
  const { result } = await withLibrary(
    'tiny',
    `const { PassThrough } = require('node:stream');
     const stdin = new PassThrough();
     const stdout = new PassThrough().on('data', () => stdin.destroy(new Error('cut off')));
     stdin.write('first');
     return doctor.supervise(['cat'], { stdin, stdout }).catch((error) => error.message);`,
  );
  expect(result).toBe('cut off');
});

test('supervise feeds the job its input, and an abort ends its children too', async () => {
  const { result } = await withLibrary(
    'tiny',
    `const { PassThrough, Readable } = require('node:stream');
     const stop = new AbortController();
     const stdout = new PassThrough().on('data', (text) => stop.abort(String(text)));
     const options = { stdin: Readable.from(['fed\\n']), stdout, signal: stop.signal };
     return doctor.supervise(['sh', '-c', 'read word; sleep 100 & echo $word $!; wait'], options).catch((reason) => reason);`,
  );
  const [word, child] = result.trim().split(' ');
  expect([word, isRunning(child)]).toEqual(['fed', false]);
});
