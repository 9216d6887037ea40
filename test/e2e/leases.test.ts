import { built } from '../simulator/libraries.cjs';
import { withLibrary } from '../support/library';
import { CLI, doctor, loadMachine, onMachine } from '../support/simulate';

const idsOf = (machine) => loadMachine(machine).gpus.map(({ uuid }) => uuid);

/** `queued` starts a request, and resolves once it is waiting. Its `lease` settles later. */
const HELPERS = `
  const { acquire } = doctor;
  const refusal = (request) => request.then(() => 'granted', (error) => error.name + ': ' + error.message);
  const queued = (options) => new Promise((resolve, reject) => {
    const onProgress = ({ message }) => /free GPU/.test(message) && resolve({ lease });
    const lease = acquire({ ...options, onProgress });
    lease.then(() => reject(new Error('It did not wait')), reject);
  });
  const command = (args, env) => require('node:child_process').spawn(
    process.execPath, [${JSON.stringify(CLI)}, ...args], { env: { ...process.env, ...env } });
  const said = (stream, text) => new Promise((resolve) => stream.on('data', (data) => data.includes(text) && resolve()));
  const reportOf = (args, env) => require('node:stream/consumers').json(command([...args, '--json'], env).stdout);
  const countCalls = (name) => fs.readFileSync(inMachine('calls'), 'utf8').split(name).length - 1;
`;
const withLeases = async (machine, body) => (await withLibrary(machine, HELPERS + body)).result;

describe('acquire', () => {
  test('gives concurrent requests different GPUs, and the next one a GPU that was released', async () => {
    const result = await withLeases(
      'tiny-pair',
      `const leases = await Promise.all([acquire(), acquire()]);
       const contexts = countCalls('cuDevicePrimaryCtxRetain');
       const third = await queued();
       const late = await refusal(acquire({ waitMs: 0 }));
       const opened = countCalls('cuDevicePrimaryCtxRetain') - contexts;
       await leases[1][Symbol.asyncDispose]();
       const { ids, env, report } = await third.lease;
       await leases[1].release();
       const stillHeld = await refusal(acquire({ waitMs: 0 }));
       return { first: leases.flatMap(({ ids }) => ids), opened, late, stillHeld, ids, env, usable: report.usable };`,
    );
    const [a, b] = idsOf('tiny-pair');
    expect(result).toMatchObject({
      first: [a, b],
      opened: 0,
      late: expect.stringMatching(/^GpuNotReadyError: .*gave up waiting/),
      stillHeld: result.late,
      ids: [b],
      env: { CUDA_VISIBLE_DEVICES: b },
      usable: [b],
    });
  });

  test('rejects what could never be met, and bad options, without opening a context', async () => {
    const { result, calls } = await withLibrary(
      'tiny-pair',
      `${HELPERS} return Promise.all([
        { count: 3 }, { minMemory: '1GiB' }, { minCapability: '12.0' }, { device: 7 },
        { count: 0 }, { waitMs: -1 }, { count: 1, pick: 2 }, { level: 'passive' }, { cuont: 2 },
      ].map((options) => refusal(acquire(options))));`,
    );
    expect(result.map((text) => text.split(':')[0])).toEqual([
      ...Array(4).fill('GpuNotReadyError'),
      ...Array(5).fill('TypeError'),
    ]);
    expect(calls.filter(({ call }) => call === 'cuDevicePrimaryCtxRetain')).toEqual([]);
  });

  test('passes over a GPU that has turned faulty, and rejects once too few are left', async () => {
    const machine = {
      extends: 'tiny-pair',
      faults: [{ kind: 'copy-flip', gpu: 0, direction: 'DtoH', whenFile: 'broken' }],
    };
    const result = await withLeases(
      machine,
      `const both = await acquire({ count: 2 });
       const [large, small] = [await queued({ count: 2 }), await queued()];
       fs.writeFileSync(inMachine('broken'), '');
       await both.release();
       return [await refusal(large.lease), (await small.lease).ids];`,
    );
    expect(result).toEqual([
      expect.stringMatching(/^GpuNotReadyError: cuda:0: .*needs 2 usable GPUs, and this machine has 1$/),
      [idsOf(machine)[1]],
    ]);
  });

  test("waits for a stranger's job without opening a context, and can be aborted", async () => {
    const result = await withLeases(
      'tiny',
      `const stranger = require('node:child_process').spawn(${JSON.stringify(built('client'))}, { stdio: Array(4).fill('pipe') });
       stranger.stdin.write('1 main libcuda.so.1 cuInit 0\\n2 main libcuda.so.1 cuDevicePrimaryCtxRetain x0000000000000000 0\\n');
       await said(stranger.stdio[3], '2 0 ');
       const contexts = countCalls('cuDevicePrimaryCtxRetain');
       const stop = new AbortController();
       const [aborted, patient] = await Promise.all([queued({ signal: stop.signal }), queued()]);
       const looks = countCalls('nvmlDeviceGetComputeRunningProcesses');
       while (countCalls('nvmlDeviceGetComputeRunningProcesses') < looks + 3) await sleep(20);
       stop.abort();
       const reason = await refusal(aborted.lease);
       const opened = countCalls('cuDevicePrimaryCtxRetain') - contexts;
       stranger.stdin.end();
       return { reason, opened, ids: (await patient.lease).ids };`,
    );
    expect(result).toEqual({ reason: expect.stringMatching(/^AbortError/), opened: 0, ids: idsOf('tiny') });
  });

  test("keeps a free GPU for another process's earlier, larger request, unless that is stopped", async () => {
    const result = await withLeases(
      'tiny-pair',
      `const held = await acquire();
       const large = command(['run', '--pick', '2', '--wait', '--', 'echo', 'ran']);
       await said(large.stderr, 'waiting for 2 free GPUs');
       const behind = await refusal(acquire({ waitMs: 0 }));
       large.kill('SIGSTOP');
       const passing = await acquire();
       large.kill('SIGCONT');
       await Promise.all([held.release(), passing.release(), said(large.stdout, 'ran')]);
       return behind;`,
    );
    expect(result).toMatch(/gave up waiting/);
  });

  test('holds across threads, and is freed when its thread ends', async () => {
    const result = await withLeases(
      'tiny',
      `const thread = new (require('node:worker_threads').Worker)(\`
         const { parentPort } = require('node:worker_threads');
         require(${JSON.stringify(`${CLI}/../index.js`)}).acquire().then(() => parentPort.on('message', () => {}).postMessage(1));
       \`, { eval: true });
       await require('node:events').once(thread, 'message');
       const next = await queued();
       await thread.terminate();
       return (await next.lease).ids;`,
    );
    expect(result).toEqual(idsOf('tiny'));
  });
});

test("checks show a lease and leave its GPU alone, and the job's own test it in full", async () => {
  const result = await withLeases(
    'tiny-pair',
    `const { env } = await acquire();
     const reports = [
       (await doctor.watch({ signal: AbortSignal.timeout(60000) }).next()).value,
       await doctor.preflight({ pick: 1 }),
       await reportOf(['--level', 'standard', '--only', 'memory']),
       await doctor.diagnose({ level: 'standard', only: 'memory', env }),
     ];
     const inner = await acquire({ env, waitMs: 0 });
     console.log(JSON.stringify([inner.ids, ...reports.map(({ verdict, usable, devices, checks }) => ({
       verdict, usable,
       leased: devices.map(({ leased }) => leased),
       tested: checks.filter(({ id, status }) => id === 'memory' && status === 'pass').map(({ device }) => device),
     }))]));
     process.exit();`,
  );
  const [a, b] = idsOf('tiny-pair');
  const leased = [true, false];
  expect(result).toMatchObject([
    [a],
    { verdict: 'ready', leased },
    { verdict: 'ready', leased, usable: [b] },
    { verdict: 'unknown', leased, tested: [b] },
    { verdict: 'ready', leased, tested: [a] },
  ]);
});

test('overlapping calls of preflight pick different GPUs, and hold none', async () => {
  const result = await withLeases(
    'tiny-pair',
    `const pick = async () => (await doctor.preflight({ pick: 1 })).usable[0];
     return [(await Promise.all([pick(), pick()])).sort(), await pick()];`,
  );
  expect(result).toEqual([idsOf('tiny-pair').sort(), idsOf('tiny-pair')[0]]);
});

describe('run --pick', () => {
  test('prefers a GPU that nobody holds, holds it for the job, and shares when none is left', async () => {
    const result = await withLeases(
      'tiny-pair',
      `const start = async () => {
         const job = command(['run', '--pick', '1', '--', 'sh', '-c', 'echo $CUDA_VISIBLE_DEVICES; exec cat']);
         return { job, gpu: String(await require('node:events').once(job.stdout, 'data')).trim() };
       };
       const jobs = [...(await Promise.all([start(), start()])), await start()];
       const next = await queued({ device: jobs[0].gpu });
       jobs[2].job.stdin.end();
       jobs[0].job.kill('SIGKILL');
       const { ids } = await next.lease;
       jobs[1].job.stdin.end();
       return { given: jobs.map(({ gpu }) => gpu), ids };`,
    );
    expect(result.given.slice(0, 2).sort()).toEqual(idsOf('tiny-pair').sort());
    expect(result.ids).toEqual([result.given[0]]);
  });

  test.each(['SIGTERM', 'SIGINT'])('--wait ends quietly on %s, and dies of it', async (signal) => {
    const result = await withLeases(
      'tiny',
      `await acquire();
       const waiting = command(['run', '--pick', '1', '--wait', '--', 'true']);
       let stderr = '';
       waiting.stderr.on('data', (data) => (stderr += data));
       await said(waiting.stderr, 'waiting for 1 free GPU');
       waiting.kill('${signal}');
       return [...(await require('node:events').once(waiting, 'close')), stderr];`,
    );
    expect(result).toEqual([null, signal, 'gpu-doctor: waiting for 1 free GPU\n']);
  });

  test('--wait needs --pick, and refuses more GPUs than there are', async () => {
    expect((await doctor('tiny', 'run', '--wait', '--', 'true')).stderr).toMatch(/--wait needs --pick/);
    const argv = [process.execPath, CLI, 'run', '--pick', '2', '--wait', '--', 'echo', 'ran'];
    expect(await onMachine('tiny', argv)).toMatchObject({ status: 125, stdout: '' });
  });
});
