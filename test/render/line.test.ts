import fc from 'fast-check';
import { renderLine } from '../../lib/render/line';
import { findingOf, gpuOf, reportOf } from '../support/reports';

const failing = (...findings) => reportOf('n1', { verdict: 'not-ready', findings });
const on = (slot) => ({ device: gpuOf('n1', slot).id });

test('with no failure it gives the verdict', () => {
  expect(renderLine(reportOf('n1'))).toBe('ready: 8 GPUs passed\n');
  expect(renderLine(reportOf('n1', { verdict: 'unknown', summary: 'Time ran out' }))).toBe(
    'unknown: Time ran out\n',
  );
});

test('a failure comes first, and GPUs go by their addresses', () => {
  const copy = findingOf('memory-corruption', { ...on(2), summary: 'Copy to cuda:3 at 90 °C' });
  expect(renderLine(failing(copy))).toBe('memory-corruption on 0000:3b:00.0: Copy to 0000:4b:00.0 at 90 C\n');
});

test('a hardware fault outranks a busy GPU', () => {
  const busy = findingOf('device-busy', { ...on(0), blame: 'capacity' });
  expect(renderLine(failing(busy, findingOf('wrong-result', on(1))))).toMatch(
    /^wrong-result on 0000:2b:00.0 \(\+1\): /,
  );
});

test('a fault that --pick stepped around does not lead', () => {
  expect(renderLine(reportOf('n1', { findings: [findingOf('wrong-result', on(1))] }))).toMatch(/^ready: /);
});

test('any text gives one line of ASCII within 80 bytes', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 200, size: 'max' }), (summary) => {
      expect(renderLine(failing(findingOf('wrong-result', { ...on(1), summary })))).toMatch(
        /^(?=wrong-result on 0000:2b:00.0:)[ -~]{1,79}\n$/,
      );
    }),
    { seed: 1 },
  );
});

test('a cause that is too long for the line is cut between words', () => {
  const summary = 'The GPU has not joined its NVLink fabric, so jobs across several GPUs may fail';
  expect(renderLine(failing(findingOf('fabric-not-ready', { summary })))).toBe(
    'fabric-not-ready: The GPU has not joined its NVLink fabric, so jobs across...\n',
  );
});
