import { judged, pass, blockReady } from '../../lib/checks/check';
import { planChecks } from '../../lib/judge/plan';
import { reasonToSkip } from '../../lib/judge/run-checks';
import { reaches } from '../../lib/model/options';
import { blockersOf, STAGES } from '../../lib/model/stages';
import { resolveOptions } from '../../lib/options/settings';
import { finding } from '../../lib/problems/finding';

const ids = STAGES.map(({ id }) => id);

test('each stage is declared once, after all that it depends on', () => {
  expect([...new Set(ids)]).toEqual(ids);
  for (const [index, stage] of STAGES.entries())
    expect(ids.slice(0, index)).toEqual(expect.arrayContaining(blockersOf(stage)));
});

test('no stage with a collector is below the standard level', () => {
  const declared = STAGES.filter(({ collector }) => collector);
  expect(declared.filter(({ level }) => !reaches(level, 'standard'))).toEqual([]);
});

test.each([
  [{ level: 'passive' }, ['init', 'xids'], ['context', 'min-gpus']],
  [{}, ['kernels', 'fences'], ['memory']],
  [{ level: 'standard' }, ['memory', 'counters'], ['load']],
  [{ only: 'gather' }, ['init', 'occupancy', 'context', 'allocation', 'gather'], ['kernels', 'ecc']],
  [{ only: 'ecc', minGpus: 2 }, ['ecc', 'min-gpus', 'init'], ['context']],
  [{ skip: 'gather' }, ['events'], ['gather']],
  [{ skip: 'context' }, ['context', 'allocation'], []],
])('%j plans %j, and not %j', (options, included, excluded) => {
  const planned = planChecks(resolveOptions(options).settings);
  expect([...included, ...excluded].filter((id) => planned.has(id))).toEqual(included);
});

const OUTCOMES = {
  passed: () => pass('fine'),
  warned: (device) => judged([finding('throttled', { severity: 'warn', device })]),
  failed: (device) => judged([finding('wrong-result', { device })]),
  'gave no answer': () => blockReady('stopped'),
};

test.each([
  ['sms', 'memory', 'failed', 'ours', 'not run: memory failed'],
  ['sms', 'memory', 'failed', 'another', undefined],
  ['sms', 'memory', 'warned', 'ours', undefined],
  ['sms', 'memory', 'gave no answer', 'ours', undefined],
  ['sms', 'kernels', 'gave no answer', 'ours', 'not run: kernels gave no answer'],
  ['sms', 'events', 'failed', 'ours', undefined],
  ['load', 'tensor', 'failed', 'ours', 'not run: tensor failed'],
  ['load', 'leaks', 'failed', 'ours', undefined],
  ['counters', 'memory', 'failed', 'ours', undefined],
  ['counters', 'gather', 'failed', 'ours', 'not run: gather failed'],
  ['min-memory', 'events', 'failed', 'ours', 'not run: events failed'],
  ['context', 'init', 'failed', null, 'not run: init failed'],
  ['ecc', 'init', 'failed', null, undefined],
])('%s, after %s %s on the GPU %s: %s', (id, earlier, outcome, device, summary) => {
  const ran = OUTCOMES[outcome](device);
  const stage = STAGES.find((each) => each.id === id);
  expect(reasonToSkip(stage, { id: 'ours' }, [{ ...ran, id: earlier, device, ran }])?.summary).toBe(summary);
});
