// Holds our reading of real binaries against cuobjdump, and our PTX verdicts against the real drivers' compilers.
import { execFileSync } from 'node:child_process';
import { fitOf } from '../../lib/checks/programs/gpu-code';
import { formatCudaVersion } from '../../lib/model/units';
import { withBinaryFile } from '../../lib/programs/binary-file';
import { distinctTargets, readModules } from '../../lib/programs/fatbin';
import { readLayout } from '../../lib/programs/layout';
import { shippedPtx } from '../simulator/client';
import { describeWithSamples, nodeLlamaCppPath, samplePath } from '../support/binaries';
import { REAL_DRIVERS } from '../support/nvidia-libraries';
import { compileErrors, onRealDriver } from './real-driver';

const LLAMA = nodeLlamaCppPath('@node-llama-cpp/linux-x64-cuda/bins/linux-x64-cuda/libggml-cuda.so');
const FALLBACK = nodeLlamaCppPath(
  '@node-llama-cpp/linux-x64-cuda-ext/bins/linux-x64-cuda/fallback/libggml-cuda.so',
);
const NVJPEG = samplePath('nvjpeg', 'lib/libnvjpeg.so.12');
const targetsOf = (path) =>
  withBinaryFile(path, (file) => distinctTargets(readModules(file, readLayout(file).fatbin)));

describeWithSamples('real GPU code', () => {
  test.each([NVJPEG, LLAMA, FALLBACK])('cuobjdump lists the same targets in %s', (path) => {
    const listing = execFileSync(samplePath('tools', 'bin/cuobjdump'), [path], {
      encoding: 'utf8',
      maxBuffer: 2 ** 26,
    });
    const theirs = [
      ...listing.matchAll(/Fatbin (\w+) code:\n=+\narch = (\w+)\ncode version = \[(\d+),(\d+)\]/g),
    ].map(
      ([, kind, arch, major, minor]) => `${kind === 'ptx' ? 'ptx' : 'machine'} ${arch} ${major}.${minor}`,
    );
    const ours = targetsOf(path).map(
      ({ kind, capability, suffix, version }) => `${kind} sm_${capability}${suffix ?? ''} ${version}`,
    );
    expect(ours.length).toBeGreaterThan(3);
    expect(ours.sort()).toEqual([...new Set(theirs)].sort());
  });

  test.each(REAL_DRIVERS)('driver %s compiles just the PTX versions that we say it does', async (driver) => {
    const client = onRealDriver(driver);
    const cuda = formatCudaVersion(Number(await client.ask('cuDriverGetVersion')));
    const ofSamples = [FALLBACK, LLAMA].map(
      (path) => targetsOf(path).find(({ kind }) => kind === 'ptx').version,
    );
    for (const version of [
      ...ofSamples,
      '7.4',
      '7.5',
      '8.0',
      '8.1',
      '8.2',
      '8.3',
      '8.8',
      '9.0',
      '9.2',
      '9.3',
    ]) {
      const errors = await compileErrors(
        client,
        driver,
        shippedPtx('core').replace(/\.version .*/, `.version ${version}`),
        75,
      );
      const ours = fitOf([{ kind: 'ptx', capability: 75, suffix: null, version }], 75, cuda);
      expect([version, ours]).toEqual([version, errors === '' ? 'ptx' : 'ptx-too-new']);
    }
  });
});
