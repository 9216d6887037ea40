import fc from 'fast-check';
import { explain, scanLog } from '../../lib/explain/explain';
import { fallbackIn, findingsOf } from '../../lib/explain/findings';
import { COUNTEREXAMPLES } from './examples/counterexamples';
import { MESSAGES } from './examples/messages';
import { WHOLE_LOGS } from './examples/whole-logs';

test.each(WHOLE_LOGS)('$name', async ({ lines, first, says }) => {
  const [primary] = (await explain(lines.join('\n'))).findings;
  expect(primary ? `${primary.severity} ${primary.code}` : null).toBe(first);
  if (primary) expect([primary.summary, ...primary.evidence, ...primary.fix].join(' ')).toMatch(says);
});

test('a bug report is introduced by its state', async () => {
  const { lines } = WHOLE_LOGS.find(({ name }) => name.includes('mismatch that is over'));
  expect((await explain(lines.join('\n'))).notes).toEqual([
    expect.stringMatching(/taken on Mon Jul 28 .* saw 2 GPUs/),
  ]);
});

test('a fallback to the CPU is found under its cause too', async () => {
  const log = await scanLog('Cannot dlopen some GPU libraries.\nSkipping registering GPU devices...');
  expect(fallbackIn([log], {})).toMatchObject([
    { code: 'cpu-fallback', evidence: expect.arrayContaining([expect.stringContaining('The reason')]) },
  ]);
});

test("Slurm's errors about a step are no sign that the program went on", async () => {
  const killed = 'slurmstepd: error: Step 7.0 exceeded memory limit (9000 > 4000), being killed\n';
  const { findings } = await explain(`RuntimeError: No CUDA GPUs are available\n${killed.repeat(250)}`);
  expect(findings[0]).toMatchObject({ code: 'no-device', severity: 'fail' });
});

const texts = [...MESSAGES.map((example) => example.at(-1)), ...COUNTEREXAMPLES];

test('the order of the files changes nothing', async () => {
  const logs = fc.array(fc.constantFrom(...texts, ...WHOLE_LOGS.map(({ lines }) => lines.join('\n'))), {
    minLength: 2,
    maxLength: 5,
  });
  await fc.assert(
    fc.asyncProperty(logs, fc.nat(), async (given, turn) => {
      const scanned = await Promise.all(given.map((text, index) => scanLog(text, { file: `${index}.log` })));
      const shift = turn % scanned.length;
      const reordered = [...scanned.slice(shift), ...scanned.slice(0, shift)].reverse();
      expect(findingsOf(reordered)).toEqual(findingsOf(scanned));
    }),
    { seed: 12, numRuns: 100 },
  );
});

test('how often a line repeats changes only the counts', async () => {
  const lines = fc.array(fc.constantFrom(...texts.filter((text) => !text.includes('\n'))), {
    minLength: 1,
    maxLength: 4,
  });
  // Some rules look at the lines around them, so these keep each line's neighbours the same.
  const gap = `${'-'.repeat(99)}\n`.repeat(10);
  const answer = async (given, times) =>
    (await explain(given.map((line, index) => `${line}\n`.repeat(times(index))).join(gap))).findings.map(
      ({ code, severity }) => `${severity} ${code}`,
    );
  await fc.assert(
    fc.asyncProperty(lines, fc.nat(3), fc.constantFrom(2, 250), async (given, which, count) => {
      expect(await answer(given, (index) => (index === which ? count : 1))).toEqual(
        await answer(given, () => 1),
      );
    }),
    { seed: 12, numRuns: 150 },
  );
});

test.each([
  [
    'a line that only looks the same',
    'OSError: No space left on device\n',
    `${'-'.repeat(900)}\n/dev/shm/x\nOSError: No space left on device`,
    'shm-exhausted',
  ],
  ['a count of none', 'Detected 0 oom_kill events\n', 'Detected 2 oom_kill events', 'host-oom'],
  ['a harmless number', '[4] Call to cuInit\n', '[700] Call to cuInit', 'illegal-memory-access'],
])('an error is found after a thousand repeats of %s', async (_name, harmless, error, code) => {
  expect((await explain(harmless.repeat(1000) + error)).findings).toMatchObject([{ code }]);
});

test('an Error is read with its cause and its output', async () => {
  const cause = Object.assign(new Error('Command failed'), {
    stderr: `${'x'.repeat(20_000)}\nRuntimeError: CUDA error: misaligned address\n`,
  });
  expect((await explain(new Error('The job failed', { cause }))).findings).toMatchObject([
    { code: 'misaligned-address' },
  ]);
});

test('an error that a program can cause sends the user first to the call that failed', async () => {
  const { findings } = await explain('RuntimeError: CUDA error: invalid argument');
  expect(findings[0].fix[0]).toContain('gpu-doctor run --sync');
});
