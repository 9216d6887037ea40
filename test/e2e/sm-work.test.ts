import { checkOf, problemsOf, wordsOf } from '../support/report';
import { reportOn } from '../support/simulate';

const tinyWith = (...faults) => ({ extends: 'tiny', faults });
const only = (checkId, machine) => reportOn(machine, '--level', 'standard', '--only', checkId);

test.each([
  ['the mean', { after: 1, offset: 0 }],
  ['the sum', { minBytes: 900_000 }],
])('a wrong low bit in the input of %s is found, though the answer rounds it away', async (_, where) => {
  const flip = { kind: 'copy-flip', direction: 'HtoD', bit: 0, times: 1, ...where };
  const { report } = await reportOn(tinyWith(flip), '--only', 'kernels');
  expect(problemsOf(report)).toEqual(['fail memory-corruption hardware 0']);
  expect(wordsOf(report.findings[0])).toMatch(/inputs changed[^]*flipped bits 0x00000001/);
});

test("Turing's smaller INT8 instruction is tested", async () => {
  const fault = { kind: 'wrong-result', opcode: 'mma.m8n8k16.s8', sm: 1, bit: 31 };
  const { report } = await only('tensor', { ...tinyWith(fault), everyGpu: { capability: '7.5' } });
  expect(report.summary).toContain('SM 1 gave wrong INT8 tensor results');
});

test('a stuck top bit is found in a launch that repeats its work', async () => {
  const fault = { kind: 'stuck-result-bit', opcode: 'mma.s8', sm: 1, bit: 31, after: 1 };
  const { report } = await only('tensor', tinyWith(fault));
  expect(report.summary).toContain('SM 1 gave wrong INT8 tensor results');
});

test('blocks that are preempted and resume on another SM raise nothing', async () => {
  const { report } = await only('sms', tinyWith({ kind: 'block-moves' }));
  expect([checkOf(report, 'sms').status, ...problemsOf(report)]).toEqual(['pass']);
});

test('a wrong block that moved does not accuse the SM on which it ended', async () => {
  const wrong = { kind: 'wrong-result', opcode: 'fma.rn.f32', sm: 2, bit: 9 };
  const { report } = await only('sms', tinyWith({ kind: 'block-moves' }, wrong));
  expect(problemsOf(report)).toEqual(['fail wrong-result hardware 0']);
  expect(report.summary).toContain('Work that moved between SMs 2, 3 gave wrong FP32 results');
});
