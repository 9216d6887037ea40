// What the CUDA probes compare, read and inherit. test/checks/stress has the tables of what is made of it.
import { describeOnMadeUpHosts } from '../support/made-up-hosts';
import { checkOf, problemsOf, wordsOf } from '../support/report';
import { reportOn } from '../support/simulate';

const only = (checkId, machine, ...flags) =>
  reportOn(machine, '--level', 'standard', '--only', checkId, ...flags);

test.each([
  ['memory-speed', 'DtoD', 0],
  ['host-link', 'HtoD', 2],
  ['host-link', 'DtoH', 5],
  ['peers', 'peer', 12],
])('%s finds one bad %s copy after %d good ones', async (checkId, direction, after) => {
  const flip = {
    kind: 'copy-flip',
    direction,
    minBytes: 600_000,
    afterKernel: 'hold_stream',
    after,
    times: 1,
  };
  const { report } = await only(checkId, {
    extends: checkId === 'peers' ? 'tiny-pair' : 'tiny',
    faults: [flip],
  });
  expect(problemsOf(report)).toEqual([expect.stringMatching(/^fail memory-corruption/)]);
});

test.each([
  ['memory', 'fill_pattern'],
  ['sms', 'sm_integer'],
])('%s takes one bad upload of its own for what it is', async (checkId, afterKernel) => {
  const flip = { kind: 'copy-flip', direction: 'HtoD', offset: 0, afterKernel, times: 1 };
  const { report } = await only(checkId, { extends: 'tiny', faults: [flip] });
  expect(problemsOf(report)).toEqual(['fail memory-corruption hardware 0']);
});

test('FP32 results that are wrong in the same way on every SM are neither a pass nor a bad card', async () => {
  const { report, status } = await only('sms', {
    extends: 'tiny',
    faults: [{ kind: 'wrong-result', opcode: 'fma.f32' }],
  });
  expect([status, checkOf(report, 'sms').status, ...problemsOf(report)]).toEqual([2, 'error']);
});

test("the probes use no JIT cache, and none of the job's debugging settings", async () => {
  const names = [
    'CUDA_DISABLE_PTX_JIT',
    'CUDA_DISABLE_JIT',
    'CUDA_DEVICE_WAITS_ON_EXCEPTION',
    'CUDA_ENABLE_COREDUMP_ON_EXCEPTION',
    'CUDA_DEVICE_MAX_CONNECTIONS',
  ];
  const refusal = { kind: 'error', call: 'cuModuleLoadDataEx', code: 223 };
  const { report } = await reportOn({
    extends: 'tiny',
    env: Object.fromEntries(names.map((name) => [name, '1'])),
    faults: [
      ...names.map((whenEnv) => ({ ...refusal, whenEnv })),
      { ...refusal, unlessEnv: 'CUDA_CACHE_DISABLE' },
    ],
  });
  expect(report.verdict).toBe('ready');
});

test('large memory is allocated in pieces of 4 GiB', async () => {
  const { report, calls } = await reportOn(
    { extends: 'tiny', everyGpu: { memory: '16GiB' } },
    '--min-memory',
    '10GiB',
  );
  const gibibytes = calls.flatMap(({ call, bytes }) => (call === 'cuMemAlloc' ? bytes / 2 ** 30 : []));
  expect([report.verdict, ...gibibytes.filter((size) => size > 1)]).toEqual(['ready', 4, 4, 2]);
});

describeOnMadeUpHosts('on a made-up host', () => {
  test('when every pair of six GPUs fails to copy, only three pairs are tried, and the IOMMU is named', async () => {
    const faults = [{ kind: 'crash', call: 'cuMemcpyPeerAsync' }];
    const { report, calls } = await only('peers', {
      extends: 'tiny-pair',
      gpus: 6,
      host: { iommu: 'DMA-FQ' },
      faults,
    });
    expect(report.findings.filter(({ severity }) => severity === 'fail')).toMatchObject([
      {
        blame: 'environment',
        device: null,
        fix: [expect.stringContaining('iommu=pt'), expect.stringContaining('NCCL_P2P_DISABLE')],
      },
    ]);
    // The first pair is tried twice.
    expect(calls.filter(({ call }) => call === 'cuMemcpyPeerAsync')).toHaveLength(4);
  });

  test('slow copies from a far NUMA node are put down to it', async () => {
    const pciBusId = '0000:18:00.0';
    const { report } = await only('host-link', {
      extends: 'tiny',
      everyGpu: { pciBusId },
      host: { numaCpus: ['0-999', '1000-1023'], pci: [{ address: pciBusId, numaNode: 1 }] },
      faults: [{ kind: 'slow', path: 'host', factor: 0.25 }],
    });
    expect(problemsOf(report)).toEqual([]);
    expect(wordsOf(report.findings.find(({ code }) => code === 'link-degraded'))).toMatch(
      /another NUMA node/,
    );
  });

  test('a function that libcuda lacks is named as missing', async () => {
    const { report } = await reportOn({
      extends: 'tiny',
      env: { LD_LIBRARY_PATH: '/opt/empty' },
      host: { files: { '/opt/empty/libcuda.so.1': { libraryNeeding: [] } } },
    });
    const words = report.findings.map(wordsOf).join('\n');
    expect(words).toMatch(/cuInit failed: the library has no such function/);
    expect(words).not.toMatch(/\(500\)/);
  });
});
