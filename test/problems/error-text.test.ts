import { join } from 'node:path';
import { build } from 'esbuild';
import { problemInError } from '../../lib/problems/error-text';

test.each([
  ['RuntimeError: CUDA error: no kernel image is available for execution on the device', 'no-kernel-image'],
  ['AssertionError: Torch not compiled with CUDA enabled', 'cpu-only-build'],
  [
    'ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory',
    'cuda-library-missing',
  ],
  ['RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable', 'device-busy'],
  ['RuntimeError: CUDA error: uncorrectable ECC error encountered', 'ecc-uncorrectable'],
])('%s is %s', (text, code) => {
  expect(problemInError(text)).toMatchObject({
    code,
    severity: 'fail',
    evidence: expect.arrayContaining([text]) as unknown,
  });
});

test('the cause is named, and not the error that follows from it', () => {
  const text =
    'ImportError: libcuda.so.1: cannot open shared object file: No such file or directory\n' +
    'RuntimeError: No CUDA GPUs are available\n';
  expect(problemInError(text)?.code).toBe('driver-library-missing');
});

test.each(['', "ModuleNotFoundError: No module named 'yaml'"])('%j names no problem', (text) => {
  expect(problemInError(text)).toBeNull();
});

test('a check of the machine starts without loading the log rules', async () => {
  const { metafile } = await build({
    absWorkingDir: join(__dirname, '../..'),
    entryPoints: ['lib/cli/check.ts'],
    bundle: true,
    platform: 'node',
    metafile: true,
    write: false,
  });
  const loaded = new Set(['lib/cli/check.ts']);
  for (const file of loaded)
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind !== 'dynamic-import') loaded.add(path);
  expect(loaded).toContain('lib/problems/catalogue.ts');
  expect([...loaded].filter((file) => /^lib\/problems\/(logs\/|.*rules\.ts)/.test(file))).toEqual([]);
});
