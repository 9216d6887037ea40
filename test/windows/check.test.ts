import { copyFileSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkOf, problemsOf, wordsOf } from '../support/report';
import { CLI, DRIVE, installDriver, removeDriver, reportOn, runNode, startNode, SYSTEM32 } from './wine.cjs';

const tinyWith = (...faults) => ({ extends: 'tiny', faults });

/** No finding may speak of Linux. */
function expectWindowsAdvice({ findings }) {
  for (const found of findings) {
    expect(found.fix.length).toBeGreaterThan(0);
    expect(wordsOf(found)).not.toMatch(/sudo|LD_LIBRARY_PATH|dmesg|\.so\b|\/dev\/|ulimit/);
  }
}

test('the addon is small, and needs only DLLs that come with Windows', () => {
  const addon = join(DRIVE, 'node_modules/gpu-doctor/prebuilds/win32-x64/gpu_doctor.node');
  expect(statSync(addon).size).toBeLessThan(2 ** 20);
  const listing = execFileSync('x86_64-w64-mingw32-objdump', ['-p', addon], { encoding: 'utf8' });
  expect(listing.match(/(?<=DLL Name: ).*/g)).toEqual(['KERNEL32.dll', 'msvcrt.dll']);
});

test.each([
  ['passive', []],
  ['quick', []],
  ['standard', []],
  ['deep', ['--duration', '2']],
])('a healthy machine is ready at the %s level', async (level, flags) => {
  const { report, status } = await reportOn('tiny-pair', ['--level', level, ...flags]);
  expect([status, report.verdict, ...problemsOf(report)]).toEqual([0, 'ready']);
  expect(report.host).toMatchObject({
    platform: 'win32',
    libcuda: expect.stringMatching(/system32\\nvcuda.dll$/i),
  });
  expect(checkOf(report, 'shm')).toMatchObject({ skipReason: 'not-applicable' });
  if (level === 'deep') expect(checkOf(report, 'load', 1).status).toBe('pass');
});

test('the addon loads in an executable that is not named node.exe', async () => {
  const folder = join(DRIVE, 'My App');
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(DRIVE, 'node.exe'), join(folder, 'app.exe'));
  const { report } = await reportOn('tiny', [], { executable: 'C:\\My App\\app.exe', cwd: folder });
  expect(report.verdict).toBe('ready');
});

test('a bad SM is named', async () => {
  const { report, status } = await reportOn('bad-sm', ['--level', 'standard']);
  expect([status, report.summary]).toEqual([1, expect.stringMatching(/SM 2 gave wrong/)]);
  expectWindowsAdvice(report);
});

test('a hang is ended and named', async () => {
  const { report } = await reportOn(tinyWith({ kind: 'hang', call: 'cuMemAlloc' }), ['--step-timeout', '4']);
  expect(problemsOf(report)).toEqual(['fail probe-hung driver 0']);
  expect(report.summary).toContain('cuMemAlloc');
  expectWindowsAdvice(report);
});

test('a crash is named, with its exception', async () => {
  const { report } = await reportOn(tinyWith({ kind: 'crash', call: 'cuLaunchKernel' }));
  expect(problemsOf(report)).toEqual(['fail probe-crashed driver 0']);
  expect(report.summary).toMatch(/cuLaunchKernel.*0xC0000005 \(an access violation\)/);
  expectWindowsAdvice(report);
});

test('a driver that finds no GPU sends the user to the list of devices', async () => {
  const { report } = await reportOn({ extends: 'tiny', gpus: 0 });
  expect(report.findings.map(({ code }) => code)).toEqual(['no-device']);
  expect(report.findings[0].fix[0]).toContain('Get-PnpDevice');
});

describe('without a driver in System32', () => {
  beforeEach(() => removeDriver());
  afterEach(() => {
    removeDriver(DRIVE);
    installDriver();
  });

  test('copies in the working folder, beside node.exe and on PATH are not loaded', async () => {
    installDriver(DRIVE);
    const { report, calls, status } = await reportOn('tiny', [], { env: { WINEPATH: 'C:\\' } });
    expect([status, calls, ...problemsOf(report)]).toEqual([
      1,
      [],
      expect.stringMatching(/^fail driver-library-missing/),
    ]);
    expect(report.summary).toContain('No NVIDIA driver is installed');
    expectWindowsAdvice(report);
  });

  test('a damaged nvcuda.dll is told from an absent one', async () => {
    writeFileSync(join(SYSTEM32, 'nvcuda.dll'), 'MZ');
    const { report } = await reportOn('tiny');
    expect(report.findings[0].fix).toEqual(['Reinstall the NVIDIA driver in Windows.']);
  });
});

test('a worker that hangs in the driver dies with its parent', async () => {
  const run = startNode(tinyWith({ kind: 'hang', call: 'cuMemAlloc' }), [CLI]);
  const hasHung = () => run.readCalls().some(({ call }) => call === 'cuMemAlloc');
  while (!hasHung()) await sleep(50);
  const workers = () =>
    execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).match(/dist\\worker\.js/g) ?? [];
  expect(workers()).not.toEqual([]);
  run.child.kill('SIGKILL');
  await run.finished;
  while (workers().length > 0) await sleep(50);
});

test('two checks of one GPU take turns', async () => {
  const script = `const { diagnose } = require('gpu-doctor');
    Promise.all([1, 2].map(() => diagnose({ level: 'standard' }))).then((reports) =>
      console.log(JSON.stringify(reports.map(({ verdict, facts }) => [verdict, facts.lockWait?.gaveUp]).sort())));`;
  const slow = tinyWith({ kind: 'delay', call: 'cuDevicePrimaryCtxRetain', ms: 1000 });
  expect(JSON.parse((await runNode(slow, ['-e', script])).stdout)).toEqual([
    ['ready', null],
    ['ready', false],
  ]);
});

test('leases hold across processes, keep their order, and are freed when a holder is killed', async () => {
  const script = `const { acquire, diagnose } = require('gpu-doctor');
    const { once } = require('node:events');
    const other = (count) => require('node:child_process').spawn(process.execPath, ['-e',
      'process.stdin.resume(); require("gpu-doctor").acquire({ count: ' + count + ', onProgress: ({ message }) => ' +
      '/free GPU/.test(message) && console.error(message) }).then(() => console.log("held"))']);
    (async () => {
      const first = await acquire();
      const large = other(2);
      await once(large.stderr, 'data');
      const behind = await acquire({ waitMs: 0 }).catch((error) => error.report.findings[0].code);
      await first.release();
      await once(large.stdout, 'data');
      const { devices } = await diagnose({ level: 'passive' });
      large.kill();
      const { ids } = await acquire({ count: 2 });
      console.log(JSON.stringify([behind, devices.map(({ leased }) => leased), ids.length]));
    })();`;
  const { stdout } = await runNode('tiny-pair', ['-e', script]);
  expect(JSON.parse(stdout)).toEqual(['device-busy', [true, true], 2]);
});

test('preflight, probe and watch work from the library', async () => {
  const script = `const { preflight, probe, watch } = require('gpu-doctor');
    (async () => {
      const seen = [(await preflight()).verdict, (await probe('kernels')).mean];
      for await (const { verdict } of watch({ intervalMs: 200 })) {
        seen.push(verdict);
        if (verdict !== 'ready') break;
        require('fs').writeFileSync('Z:' + process.env.SIMULATED_MACHINE_DIR + '/lost', '');
      }
      console.log(seen.join());
    })();`;
  const machine = tinyWith({ kind: 'error', call: 'nvmlDevice*', code: 15, whenFile: 'lost' });
  expect(await runNode(machine, ['-e', script])).toMatchObject({
    stdout: 'ready,2,ready,not-ready\n',
    status: 0,
  });
});

describe('run', () => {
  const run = (...job) => runNode('tiny', [CLI, 'run', '--', ...job]);

  test('says why a job failed, and passes its output and status on', async () => {
    const message = 'RuntimeError: CUDA error: device-side assert triggered';
    const result = await run(
      'C:\\node.exe',
      '-e',
      `console.log('é'); console.error('${message}'); process.exit(3)`,
    );
    expect(result).toMatchObject({ status: 3, stdout: 'é\n' });
    expect(result.stderr).toContain('all GPUs pass now: the program or its data');
    expect(result.stderr).toContain('gpu-doctor run --sync');
  });

  test('finds a batch file by its name alone, and keeps its arguments', async () => {
    writeFileSync(join(DRIVE, 'job.cmd'), '@C:\\node.exe -p process.argv[1] %1\r\n');
    expect(await run('job', 'two words')).toMatchObject({ status: 0, stdout: 'two words\n' });
    rmSync(join(DRIVE, 'job.cmd'));
  });

  test('says that a command was not found', async () => {
    expect(await run('no-such-job')).toMatchObject({
      status: 127,
      stderr: expect.stringContaining('was not found'),
    });
  });

  test("an abort ends the job's children", async () => {
    const job = `const { pid } = require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'],
      { detached: true, stdio: 'ignore' }); console.log(pid); setInterval(() => {}, 1000);`;
    const script = `const stop = new AbortController(); let child;
      const stdout = new (require('stream').Writable)({ write(text) { child = Number(text); stop.abort(); } });
      const isAlive = () => { try { return process.kill(child, 0); } catch { return false; } };
      require('gpu-doctor').supervise([process.execPath, '-e', ${JSON.stringify(job)}], { stdout, signal: stop.signal })
        .catch(({ name }) => setTimeout(() => console.log(name, child > 0, isAlive()), 500));`;
    expect((await runNode('tiny', ['-e', script])).stdout).toBe('AbortError true false\n');
  });
});
