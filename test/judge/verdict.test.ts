import { judged, pass, blockReady } from '../../lib/checks/check';
import { exitCodeOf } from '../../lib/judge/exit-code';
import { decide } from '../../lib/judge/verdict';
import { finding } from '../../lib/problems/finding';
import { machineWith, uuidOf } from '../support/host-facts';

const problem = (code, severity) => (device) => judged([finding(code, { severity, device })]);
/** What one more check says of a GPU that has passed the `kernels` check. */
const RESULTS = {
  good: () => pass('fine'),
  occupied: () => pass('fine'),
  warned: problem('throttled', 'warn'),
  corrupt: problem('memory-corruption', 'fail'),
  busy: problem('device-busy', 'fail'),
  small: problem('requirement-unmet', 'fail'),
  unanswered: () => blockReady('it was stopped'),
};

function decisionOn(kinds, settings = {}, facts = {}) {
  const job = { computeProcesses: [{ pid: 1, usedBytes: 2 ** 30 }] };
  const machine = machineWith({
    gpus: kinds.map((kind) => ({ device: kind === 'occupied' ? job : {} })),
    settings: { pick: null, ...settings },
    ...facts,
  });
  const results = machine.gpus.flatMap(({ id: device }, index) => [
    { ...pass('exact'), id: 'kernels', device },
    { ...RESULTS[kinds[index]](device), id: 'memory', device },
  ]);
  const { verdict, summary, findings, states, usable } = decide(machine, results);
  return {
    verdict,
    summary,
    findings: findings.map(({ severity, code }) => `${severity} ${code}`),
    states: [...states.values()],
    usable: usable.map((id) => kinds.findIndex((_, index) => uuidOf(index) === id)),
  };
}

test.each([
  [['good', 'good'], 'ready', ['usable', 'usable'], [0, 1]],
  [['good', 'warned'], 'ready', ['usable', 'usable'], [0, 1]],
  [['good', 'occupied'], 'ready', ['usable', 'usable'], [0, 1]],
  [['good', 'corrupt'], 'not-ready', ['usable', 'faulty'], [0]],
  [['good', 'busy'], 'not-ready', ['usable', 'busy'], [0]],
  [['good', 'small'], 'not-ready', ['usable', 'usable'], [0]],
  [['good', 'unanswered'], 'unknown', ['usable', 'usable'], [0]],
  [['unanswered', 'corrupt'], 'not-ready', ['usable', 'faulty'], []],
  [[], 'unknown', [], []],
])('GPUs that are %j make the machine %s', (kinds, verdict, states, usable) => {
  expect(decisionOn(kinds)).toMatchObject({ verdict, states, usable });
});

test.each([
  [['good', 'good'], 1, 'ready', [0], []],
  [['warned', 'good'], 1, 'ready', [1], ['warn throttled']],
  [['occupied', 'warned'], 1, 'ready', [1], ['warn throttled']],
  [['unanswered', 'occupied'], 1, 'ready', [1], []],
  [['corrupt', 'good'], 1, 'ready', [1], ['warn memory-corruption']],
  [['corrupt', 'unanswered'], 1, 'unknown', [], ['warn memory-corruption']],
  [['good', 'corrupt', 'good'], 2, 'ready', [0, 2], ['warn memory-corruption']],
  [['corrupt', 'good'], 2, 'not-ready', [1], ['fail memory-corruption', 'fail requirement-unmet']],
])('from %j, a pick of %d is %s with the GPUs %j', (kinds, pick, verdict, usable, findings) => {
  expect(decisionOn(kinds, { pick })).toMatchObject({ verdict, usable, findings });
});

test('a fault on a GPU that was not chosen is only information', () => {
  expect(decisionOn(['good', 'corrupt'], { device: ['0'] })).toMatchObject({
    verdict: 'ready',
    findings: ['info memory-corruption'],
    states: ['usable', 'faulty'],
  });
});

test.each([
  [['good'], { cutShort: 'timeout' }, 'unknown', 'warn check-incomplete'],
  [['good'], { cutShort: 'interrupt' }, 'unknown', 'warn check-incomplete'],
  [['good'], { obstacle: { kind: 'addon', reason: 'no build' } }, 'unknown', 'warn addon-unavailable'],
  [['corrupt'], { cutShort: 'timeout' }, 'not-ready', 'fail memory-corruption'],
])('%j with %j is %s', (kinds, facts, verdict, first) => {
  const decision = decisionOn(kinds, {}, facts);
  expect([decision.verdict, decision.findings[0]]).toEqual([verdict, first]);
});

test('the summary names the GPU that failed, and otherwise counts the warnings', () => {
  expect(decisionOn(['warned', 'corrupt']).summary).toMatch(/^cuda:1: /);
  expect(decisionOn(['warned', 'good']).summary).toBe('2 GPUs passed the quick level, with 1 warning');
});

const hardware = (severity) => [{ severity, blame: 'hardware', code: 'throttled' }];
test.each([
  ['ready', [], {}, 0],
  ['ready', hardware('warn'), {}, 0],
  ['ready', hardware('warn'), { strict: true }, 1],
  ['ready', hardware('info'), { strict: true }, 0],
  ['not-ready', hardware('fail'), {}, 1],
  ['not-ready', hardware('fail'), { failOn: ['driver'] }, 0],
  ['not-ready', hardware('fail'), { failOn: ['hardware'] }, 1],
  ['not-ready', hardware('fail'), { failOn: ['throttled'] }, 1],
  ['unknown', hardware('warn'), {}, 2],
  ['unknown', hardware('warn'), { failOn: ['hardware'] }, 0],
  ['unknown', hardware('warn'), { failOn: ['hardware'], strict: true }, 1],
])('%s with %j under %j exits with %d', (verdict, findings, policy, code) => {
  expect(exitCodeOf({ verdict, findings }, { strict: false, failOn: null, ...policy })).toBe(code);
});
