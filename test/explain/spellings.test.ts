import { explain } from '../../lib/explain/explain';
import { CUDA_SPELLINGS } from './examples/cuda-spellings';
import { COUNTEREXAMPLES } from './examples/counterexamples';
import { MESSAGES } from './examples/messages';

const codesIn = async (log) => (await explain(log)).findings.map(({ code }) => code);

test("CUDA's errors in each spelling", async () => {
  for (const [code, line] of CUDA_SPELLINGS) expect([line, await codesIn(line)]).toEqual([line, [code]]);
});

// The spellings above come from the product's own table, and so cannot show a mistake in it.
test.each([
  [2, 'cudaErrorMemoryAllocation', 'gpu-oom'],
  [35, 'cudaErrorInsufficientDriver', 'driver-too-old'],
  [209, 'cudaErrorNoKernelImageForDevice', 'no-kernel-image'],
  [222, 'cudaErrorUnsupportedPtxVersion', 'unsupported-ptx'],
  [700, 'cudaErrorIllegalAddress', 'illegal-memory-access'],
  [702, 'cudaErrorLaunchTimeout', 'kernel-timeout'],
  [710, 'cudaErrorAssert', 'device-assert-index'],
  [802, 'cudaErrorSystemNotReady', 'fabric-not-ready'],
  [803, 'cudaErrorSystemDriverMismatch', 'compat-driver-conflict'],
])('CUDA error %d, %s, is %s', async (number, name, code) => {
  for (const spelling of [name, `CUDA error ${number}`])
    expect(await codesIn(`cudaSetDevice failed: ${spelling}`)).toEqual([code]);
});

test.each(MESSAGES)('%s: %s', async (_, code, log) => {
  expect(await codesIn(log)).toEqual([code]);
});

test.each(COUNTEREXAMPLES)('noise: %s', async (log) => {
  expect(await codesIn(log)).toEqual([]);
});
