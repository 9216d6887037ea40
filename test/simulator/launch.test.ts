import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { loadMachine, onMachine } from '../support/simulate';
import { prepareLaunch } from './launch.cjs';

const SIMULATE = path.join(__dirname, '../../scripts/simulate.mjs');

describe('machine files', () => {
  test.each(fs.readdirSync(path.join(__dirname, '../machines')).filter((file) => file.endsWith('.json')))(
    '%s is valid',
    (file) => {
      expect(loadMachine(path.basename(file, '.json')).description).toMatch(/\w/);
    },
  );

  test("changes merge into the extended machine, a GPU's own keys win, and null removes", () => {
    const { gpus } = loadMachine({
      extends: 'tiny-pair',
      everyGpu: { memory: '1.5 MiB' },
      gpus: { 1: { memory: 4096, ecc: null, nvml: { temperatureC: 50 } } },
    });
    expect(gpus.map(({ memory, ecc, nvml }) => [memory, ecc, nvml.temperatureC, nvml.slowdownC])).toEqual([
      [1.5 * 2 ** 20, true, 35, 89],
      [4096, undefined, 50, 89],
    ]);
  });

  test('a file may have a byte-order mark and CRLF, and extend its neighbour but not itself', () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'machines-'));
    fs.writeFileSync(`${folder}/base.json`, '\ufeff{\r\n"extends": "tiny", "gpus": 3\r\n}');
    fs.writeFileSync(`${folder}/node.json`, '{ "extends": "./base.json" }');
    fs.writeFileSync(`${folder}/loop.json`, '{ "extends": "./loop.json" }');
    expect(loadMachine(`${folder}/node.json`).gpus).toHaveLength(3);
    expect(() => loadMachine(`${folder}/loop.json`)).toThrow('extends itself');
    fs.rmSync(folder, { recursive: true });
  });

  test.each([
    [{ fault: [] }, 'fault: unknown key'],
    [{ everyGpu: { nvml: { temperature: 3 } } }, 'gpus.0.nvml.temperature: unknown key'],
    [{ everyGpu: { memory: '4 megs' } }, 'gpus.0.memory'],
    [{ everyGpu: { name: 'H100' } }, 'Simulated'],
    [{ gpus: { 1: {} } }, 'no such GPU'],
    [{ faults: [{ kind: 'hang' }] }, 'faults.0.call: missing'],
    [{ faults: [{ kind: 'hang', call: 'cuInit', gpu: 1 }] }, 'faults.0.gpu: there is no such GPU'],
    [{ faults: [{ kind: 'hang', call: 'cuMalloc' }] }, 'no call named cuMalloc'],
    [{ extends: 'mainframe' }, 'no machine "mainframe"'],
  ])('%j is refused', async (changes, message) => {
    await expect(onMachine({ extends: 'tiny', ...changes }, ['true'])).rejects.toThrow(message);
  });

  test("libraries are named as NVIDIA's are, and can be left out", async () => {
    const machine = { extends: 'workstation', libraries: { 'libnvidia-ml.so.1': 'none' } };
    const { stdout } = await onMachine(machine, [
      'sh',
      '-c',
      'cd "$LD_LIBRARY_PATH" && ls lib* && readlink libcuda.so',
    ]);
    expect(stdout).toBe('libcuda.so\nlibcuda.so.1\nlibcuda.so.535.183.01\nlibcuda.so.535.183.01\n');
  });
});

describe('npm run simulate', () => {
  const simulate = (args, options) =>
    spawnSync(process.execPath, [SIMULATE, ...args], { encoding: 'utf8', ...options });

  test("passes on input, output and the exit code, hides the real machine's variables, and cleans up", () => {
    const script = 'cat; echo "${CUDA_VISIBLE_DEVICES-unset}"; command -v gpu-doctor; exit 7';
    const { status, stdout } = simulate(['tiny', 'sh', '-c', script], {
      input: 'hello\n',
      env: { ...process.env, CUDA_VISIBLE_DEVICES: '3' },
    });
    const [input, variable, command] = stdout.split('\n');
    expect([status, input, variable, path.basename(command)]).toEqual([7, 'hello', 'unset', 'gpu-doctor']);
    expect(fs.existsSync(command)).toBe(false);
  });

  test('passes on a signal', async () => {
    const child = spawn(process.execPath, [
      SIMULATE,
      'tiny',
      'sh',
      '-c',
      'trap "exit 9" TERM; echo up; while sleep 0.05; do :; done',
    ]);
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    expect(await once(child, 'close')).toEqual([9, null]);
  });

  test.each([
    [['tiny'], 2, 'Usage'],
    [['mainframe', 'true'], 2, 'server-8gpu'],
    [['tiny', 'no-such-command'], 127, 'no-such-command'],
  ])('%j exits %i', (args, status, message) => {
    expect(simulate(args)).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) });
  });
});

test('a small machine keeps the proportions of an idle GPU, and the sizes of a busy one', () => {
  const holding = (type) => ({
    memory: '8GiB',
    reservedMemory: '1GiB',
    processes: [{ pid: 7, type, memory: '2GiB' }],
  });
  const given = { extends: 'tiny', gpus: [holding('graphics'), holding('compute')] };
  const { machine, cleanup } = prepareLaunch(given, ['true'], { small: true });
  cleanup();
  expect(machine.gpus).toMatchObject([
    { memory: 2 ** 23, reservedMemory: 2 ** 20, processes: [{ memory: 2 ** 21 }] },
    { memory: 2 ** 33, unallocatableMemory: 5 * 2 ** 30 - 2 ** 26 },
  ]);
});
