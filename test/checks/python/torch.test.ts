import { torchCheck, torchIsDue, torchTargets } from '../../../lib/checks/python/torch';
import { machineWith, pythonOf, uuidOf, verdictOf } from '../../support/host-facts';

const [fits, tooNew, cpu] = ['12.1', '13.0', null].map((cuda) => ({ version: '2.9.1', cuda }));

test.each([
  [fits, false, false],
  [fits, true, true],
  [tooNew, false, true],
  [cpu, false, false],
  [cpu, true, true],
  [null, true, false],
])('%j, named: %s, runs: %s', (torch, named, due) => {
  expect(torchIsDue(machineWith({ host: { python: pythonOf({ torch, named }) } }))).toBe(due);
});

test('runs on one GPU of each architecture, and on none that is busy, unchosen or untested', () => {
  const busy = { device: { computeMode: 3, computeProcesses: [{ pid: 7, usedBytes: 1 }] } };
  const gpus = [busy, {}, {}, { capability: [8, 0] }, { capability: [7, 5] }];
  const targets = (settings) => torchTargets(machineWith({ gpus, settings })).map(({ id }) => id);
  expect(targets({ device: ['0', '1', '2', '3'] })).toEqual([uuidOf(1), uuidOf(3)]);
  expect(targets({ level: 'passive' })).toEqual([]);
});

const exited = { kind: 'exited', status: 0 };
const timedOut = { kind: 'timed-out', limitMs: 60_000 };

test.each([
  [tooNew, { passed: [uuidOf(0)] }, 'pass', /right mean/],
  [tooNew, { error: 'RuntimeError: No CUDA GPUs are available' }, 'fail, fail driver-too-old', /cu126/],
  [
    fits,
    { error: 'RuntimeError: CUDA error: no kernel image is available' },
    'fail, fail no-kernel-image',
    /on cuda:0/,
  ],
  [
    tooNew,
    { imported: false, error: 'ImportError: libcudnn.so.9: cannot open shared object file' },
    'fail, fail cuda-library-missing',
    /importing torch/,
  ],
  [
    fits,
    { error: 'AssertionError: Torch not compiled with CUDA enabled' },
    'fail, fail cpu-only-build',
    /not compiled/,
  ],
  [
    fits,
    { error: 'RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain' },
    'fail, fail unsupported-ptx',
    /toolchain/,
  ],
  [fits, { error: 'RuntimeError: CUDA error: out of memory' }, 'fail, fail gpu-oom', /out of memory/],
  [
    fits,
    { error: 'RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable' },
    'fail, fail device-busy',
    /busy/,
  ],
  [fits, { ending: { kind: 'killed', signal: 'SIGSEGV' } }, 'fail, fail framework-failed', /SIGSEGV/],
  [fits, { ending: timedOut }, 'fail, fail framework-failed', /within 60 s/],
  [fits, { imported: false, ending: timedOut }, 'skip', /"blocksReady":true/],
])('%j ending %j', (torch, run, brief, words) => {
  const torchRun = { devices: [uuidOf(0)], passed: [], imported: true, error: null, ending: exited, ...run };
  const host = { python: pythonOf({ torch, named: true, torchRun }) };
  expect(verdictOf(torchCheck, { host })).toMatchObject({ brief, text: expect.stringMatching(words) });
});
