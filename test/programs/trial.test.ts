import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryPackage } from '../../lib/programs/trial';
import { hasPython, makePython } from '../simulator/host/python.cjs';
import { isRunning } from '../support/processes';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';

function tryIn(
  folder,
  found,
  { device = 'GPU-a', stepTimeoutMs = null, signal = new AbortController().signal } = {},
) {
  const program = { tries: 'always', python: { executable: `${folder}/bin/python` } };
  return tryPackage(program, { path: folder, ...found }, device, {
    place: { folder, env: process.env },
    stepTimeoutMs,
    signal,
  });
}

function run(plant, options) {
  const folder = scratchFolder();
  makePython(folder, { torch: { version: '2.7.1', cuda: '12.6', ...plant } });
  return tryIn(folder, { known: 'torch' }, options);
}

describeIf(hasPython(), 'apt-get install python3')('a Python package', () => {
  test('runs on the given GPU and sees no others, whatever it prints', async () => {
    const onCuda = "print('noise', end=''); assert os.environ['CUDA_VISIBLE_DEVICES'] == 'GPU-a'";
    expect(await run({ onCuda })).toMatchObject({ reached: 'computed', backend: 'cuda', failed: false });
  });

  test('with no GPU it is only loaded', async () => {
    const plant = { onImport: "assert os.environ['CUDA_VISIBLE_DEVICES'] == ''", onCuda: 'os.abort()' };
    expect(await run(plant, { device: null })).toMatchObject({ reached: 'loaded', failed: false });
  });

  test.each([
    ['CUDA error: no kernel image is available for execution on the device', 'no-kernel-image'],
    ['CUDA error: the provided PTX was compiled with an unsupported toolchain.', 'unsupported-ptx'],
    ['CUDA error: CUDA-capable device(s) is/are busy or unavailable', 'device-busy'],
    ['CUDA error: uncorrectable ECC error encountered', 'ecc-uncorrectable'],
    ['something new', null],
  ])('its error is named by the rules for logs: %s', async (text, problem) => {
    const onCuda = `raise RuntimeError('${text}\\nadvice')`;
    expect(await run({ onCuda })).toMatchObject({
      reached: 'loaded',
      error: `RuntimeError: ${text}`,
      problem,
    });
  });

  test('a vague error is named by what was logged before it', async () => {
    const logged = 'OSError: libcudnn.so.9: cannot open shared object file: No such file or directory';
    const onCuda = `os.write(2, b'${logged}\\n'); raise RuntimeError('No CUDA GPUs are available')`;
    expect((await run({ onCuda })).problem).toBe('cuda-library-missing');
  });

  test('a wrong mean is an error', async () => {
    expect((await run({ onCuda: 'self.values = [0]' })).error).toMatch(/came out as 0/);
  });

  test('reports a crash in the import', async () => {
    expect(await run({ onImport: "os.write(2, b'last words\\n'); os.kill(os.getpid(), 15)" })).toMatchObject({
      reached: 'nothing',
      lastOutput: 'last words',
      ending: { kind: 'killed', signal: 'SIGTERM' },
    });
  });

  test('a hang meets its deadline, and takes its children with it', async () => {
    const pidFile = `${scratchFolder()}/pid`;
    const onImport = `import subprocess; open('${pidFile}', 'w').write(str(subprocess.Popen(['sleep', '600']).pid))`;
    const result = await run({ onImport, onCuda: 'time.sleep(600)' }, { stepTimeoutMs: 100 });
    expect(result).toMatchObject({ reached: 'loaded', ending: { kind: 'timed-out', limitMs: 100 } });
    while (isRunning(fs.readFileSync(pidFile, 'utf8'))) await sleep(10);
  });

  test('stops when the check does', async () => {
    const result = await run({ onImport: 'time.sleep(60)' }, { signal: AbortSignal.timeout(100) });
    expect(result.ending).toEqual({ kind: 'interrupted' });
  });

  test('metadata without its package is nothing to try', async () => {
    const folder = scratchFolder();
    makePython(folder, { packages: { jaxlib: '0.7.2' } });
    expect(await tryIn(folder, { known: 'jax' })).toBeNull();
  });
});

test.each([
  ["'cuda'", { reached: 'started', backend: 'cuda', failed: false }],
  ["'vulkan'", { reached: 'started', backend: 'vulkan', failed: false }],
  ['false', { reached: 'loaded', backend: null, failed: true }],
])('node-llama-cpp builds nothing, and may take %s', async (gpu, trial) => {
  const folder = scratchFolder({
    'package.json': '{"type": "module"}',
    'dist/index.js': `export const getLlama = async ({ build }) => build === 'never' && { gpu: ${gpu}, getGpuDeviceNames: async () => ['GPU'] };`,
  });
  expect(await tryIn(folder, { known: 'node-llama-cpp' })).toMatchObject(trial);
});
