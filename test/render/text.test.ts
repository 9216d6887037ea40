import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { plain, terminalOf } from '../../lib/render/terminal';
import { renderText } from '../../lib/render/text';
import { findingOf, gpuOf, reportOf } from '../support/reports';

const READINGS = { freeBytes: 79.5 * 2 ** 30, temperatureC: 34, powerW: 71.6 };

function underBrake(count) {
  const report = reportOf('n1', { gpus: count, verdict: 'not-ready', summary: 'The power brake is on' });
  report.findings = report.devices.map(({ id, pciBusId }, slot) =>
    findingOf('throttled', {
      device: id,
      summary: 'The power brake is on',
      evidence: ['in all 5 samples', `the clock was ${86 + slot} MHz`],
      fix: [`Look at it: \`nvidia-smi -i ${pciBusId}\``, 'Check the power supply.'],
    }),
  );
  return report;
}

test('a healthy GPU shows its readings, and a faulty or lost one its address', () => {
  const report = reportOf('n1', {
    gpus: 2,
    gpu: (slot) => ({ ...READINGS, ...(slot && { state: 'faulty' }) }),
  });
  report.devices.push(gpuOf('n1', 2, { cudaIndex: null, name: 'NVIDIA GPU', state: 'faulty' }));
  expect(renderText(report, plain, false).split('\n').slice(2, 5)).toEqual([
    '✓ cuda:0      Simulated H100  usable  79.5/80 GiB free  34 C  72 W',
    '✗ cuda:1      Simulated H100  faulty  0000:2b:00.0',
    '✗ GPU         NVIDIA GPU      faulty  0000:3b:00.0',
  ]);
});

test('a report without readings shows the size of the memory', () => {
  expect(renderText(reportOf('n1', { gpus: 1 }), plain, false)).toContain('Simulated H100  usable  80 GiB\n');
});

test('a finding that eight GPUs share is printed once, with what differs named by GPU', () => {
  const text = renderText(underBrake(8), plain, false);
  expect(text.slice(text.indexOf('FAIL'))).toBe(
    [
      'FAIL  all GPUs: The power brake is on',
      '      Blame  the hardware [throttled]',
      '      Seen   in all 5 samples',
      '             cuda:0: the clock was 86 MHz',
      '             cuda:1: the clock was 87 MHz',
      '             `--verbose` shows what was seen on cuda:2,3,4,5,6,7',
      '      Fix    1. cuda:0: Look at it: `nvidia-smi -i 0000:1b:00.0`',
      '             2. cuda:1: Look at it: `nvidia-smi -i 0000:2b:00.0`',
      '             3. Check the power supply.',
      '             4. Do the same for cuda:2,3,4,5,6,7. `--verbose` prints their',
      '                commands.',
      '',
      'NOT READY  The power brake is on',
      '',
    ].join('\n'),
  );
});

test('--verbose loses no line of any GPU', () => {
  const report = underBrake(8);
  const text = renderText(report, plain, true);
  expect(text.match(/FAIL/g)).toHaveLength(1);
  for (const { evidence, fix } of report.findings)
    for (const line of [...evidence, ...fix]) expect(text).toContain(line);
});

const check = (id, status, more = {}) => ({ id, device: null, status, summary: id, ...more });
const skipped = (id, skipReason, more) => check(id, 'skip', { skipReason, ...more });
const on = (slot) => ({ device: gpuOf('n1', slot).id });
const HEALTHY = [check('init', 'pass'), check('lost-gpus', 'pass'), check('throttling', 'pass', on(0))];
const screenOf = (changes, terminal = plain) =>
  renderText(reportOf('n1', { checks: HEALTHY, ...changes }), terminal, false);

test('what could not be read or was not tested is named in words, with its GPUs', () => {
  const checks = [
    ...HEALTHY,
    check('limits', 'pass', on(0)),
    skipped('mig', 'not-applicable', on(0)),
    skipped('ecc', 'not-applicable', on(0)),
    skipped('ecc', 'unreadable', on(1)),
    skipped('xids', 'unreadable'),
    check('python', 'pass', { summary: '/venv/bin/python: jax 0.6.0 (read, not run)' }),
    check('fences', 'pass', on(0)),
    skipped('fences', 'not-applicable', on(1)),
    skipped('memory', 'not-run', on(0)),
    skipped('memory', 'not-run', on(1)),
    check('sms', 'error', on(1)),
    skipped('of-a-later-release', 'not-run'),
  ];
  expect(screenOf({ gpus: 2, checks })).toBe(`gpu-doctor 0.1.0 on n1: quick level, 1.5 s
✓ Driver      version 550.54.15, for CUDA up to 12.4
✓ cuda:0      Simulated H100  usable  80 GiB
✓ cuda:1      Simulated H100  usable  80 GiB
✓ Health      no fault in what was read
✓ Programs    /venv/bin/python: jax 0.6.0 (read, not run)
✓ Rendering   Vulkan starts on cuda:0
? Not read    cuda:1: ECC errors
              the kernel log
- Not tested  GPU memory, of-a-later-release
              cuda:1: every SM

READY  2 GPUs passed
`);
});

test('a failure on a GPU that the job can do without is marked as a warning or a note', () => {
  const checks = [...HEALTHY, check('ecc', 'fail', { ...on(1), summary: 'Bad memory' })];
  const finding = (severity) => findingOf('ecc-error', { ...on(1), severity, summary: 'Bad memory' });
  expect(screenOf({ checks, findings: [finding('warn')] })).toContain('\n! Health      cuda:1: Bad memory\n');
  expect(screenOf({ checks, findings: [finding('info')] })).toMatch(
    /\n✓ Health [^]*\ni Note +cuda:1: Bad memory\n/,
  );
  expect(screenOf({ checks, findings: [finding('fail')] })).toContain('\n✗ Health      cuda:1: Bad memory\n');
});

describe('a healthy GPU at the deep level', () => {
  const gpu = () => ({
    ...READINGS,
    name: 'NVIDIA RTX PRO 6000 Blackwell Edition',
    speeds: {
      memoryGBps: 1512,
      hostToDeviceGBps: 45.1,
      deviceToHostGBps: 55.2,
      fp32TFLOPS: 61,
      tensorTFLOPS: 402,
    },
    expectedSpeeds: { memoryGBps: { expected: 1400 }, hostToDeviceGBps: { expected: 48 } },
    load: [40, 60, 80].map((temperatureC, n) => ({
      elapsedMs: n * 60_000,
      temperatureC,
      computeGops: 900 + n,
    })),
  });
  const withNotes = (count) =>
    screenOf({
      gpus: 1,
      level: 'deep',
      gpu,
      checks: [...HEALTHY, skipped('xids', 'unreadable')],
      findings: Array.from({ length: count }, (_, n) => findingOf(`note-${n}`, { severity: 'info' })),
    });

  test('has its measurements in three lines', () => {
    expect(withNotes(1)).toBe(`gpu-doctor 0.1.0 on n1: deep level, 1.5 s
✓ Driver      version 550.54.15, for CUDA up to 12.4
✓ cuda:0      NVIDIA RTX PRO 6000 Blackwell Edition  usable  79.5/80 GiB free
  Speeds      memory 1510 GB/s, from host 45.1 GB/s (48 expected), to host 55.2
              GB/s, FP32 61 TFLOPS, tensor 402 TFLOPS
  Load        2 min, 40-80 C ▂▄▇, 900-902 Gop/s
✓ Health      no fault in what was read
- Programs    not tested
? Not read    the kernel log
i Note        note-0

READY  1 GPUs passed
`);
  });

  test.each([
    [3, 'Load '],
    [4, 'note-3\ni More        --verbose shows the measurements\n'],
    [9, 'i More        --verbose shows the measurements and 9 notes\n'],
  ])('takes at most 14 lines with %d notes', (count, shown) => {
    expect(withNotes(count)).toContain(shown);
    expect(withNotes(count).trimEnd().split('\n').length).toBeLessThanOrEqual(14);
  });
});

test('a narrow terminal gets the same words', () => {
  const terminal = { ...terminalOf({ isTTY: true, columns: 44 }), paint: plain.paint };
  const summary = 'cuda:0: The GPU has not joined its NVLink fabric, so jobs across several GPUs may fail';
  expect(screenOf({ gpus: 1, gpu: () => READINGS, verdict: 'not-ready', summary }, terminal))
    .toBe(`gpu-doctor 0.1.0 on n1: quick level, 1.5 s
✓ Driver      version 550.54.15, for CUDA up
              to 12.4
✓ cuda:0      Simulated H100, usable,
              79.5/80 GiB free
✓ Health      no reading shows a fault
- Programs    not tested

NOT READY  cuda:0: The GPU has not joined
           its NVLink fabric, so jobs across
           several GPUs may fail
`);
});

test('at any width every line fits, and the verdict keeps every word', () => {
  const saved = JSON.parse(readFileSync('test/fixtures/reports/0.2.0.json', 'utf8'));
  const words = fc.array(fc.stringMatching(/^[a-z]{1,12}$/), { minLength: 1, maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(words, fc.integer({ min: 48, max: 200 }), (given, columns) => {
      const terminal = { ...terminalOf({ isTTY: true, columns }), paint: plain.paint };
      const text = renderText({ ...saved, findings: [], summary: given.join(' ') }, terminal, false);
      expect(text.split('\n').filter((line) => line.length > Math.min(columns, 80))).toEqual([]);
      expect(text.split('\n\n').at(-1).trim().split(/\s+/)).toEqual(['READY', ...given]);
    }),
    { seed: 1 },
  );
});
