import fc from 'fast-check';
import { redactReport } from '../../lib/render/redact';
import { findingOf, reportOf } from '../support/reports';

const UUIDS = ['8932f937-aaaa-4bbb-8ccc-dddddddddddd', '8932ffff-1111-4222-8333-444444444444'];
const [FIRST, SECOND] = [1, 2].map((place) => `GPU-0000000${place}-0000-0000-0000-000000000000`);

function redacted(text, identity = {}) {
  const report = reportOf('gpu-17.lab.example', {
    gpus: 2,
    gpu: (slot) => ({ id: `GPU-${UUIDS[slot]}` }),
    findings: [findingOf('no-device', { evidence: [text] })],
    facts: {
      measured: { [`GPU-${UUIDS[1]}`]: 1 },
      host: { identity: { hostname: 'trainer-0', user: 'alice', home: '/nfs/u/alice', ...identity } },
    },
  });
  return redactReport(report);
}

test.each([
  [`GPU-${UUIDS[1].toUpperCase()}`, SECOND],
  ['CUDA_VISIBLE_DEVICES=GPU-8932f937,GPU-8932ff', 'CUDA_VISIBLE_DEVICES=GPU-00000001,GPU-00000002'],
  ['GPU-8932', 'GPU-0'],
  ['GPU-12345678', 'GPU-ffffffff'],
  ['--device 8932f937', '--device 00000001'],
  [`MIG-GPU-${UUIDS[0]}/1/0`, `MIG-${FIRST}/1/0`],
  [
    '/nfs/u/alice/venv:/scratch/alice/x:/home/bob/lib:/mnt/c/Users/Carol/y',
    '/home/user/venv:/scratch/user/x:/home/user/lib:/mnt/c/Users/user/y',
  ],
  [
    'alice@gpu-17 gpu-17.lab.example, kubectl delete pod trainer-0',
    'user@host host, kubectl delete pod host',
  ],
  ['/mnt/c/Users/Carol Smith/cuda and /data/Alice/x', '/mnt/c/Users/user/cuda and /data/user/x'],
  ['GPU Board Serial Number: 1652123456789', 'GPU Board Serial Number: removed'],
])('%s', (text, expected) => {
  expect(redacted(text).findings[0].evidence).toEqual([expected]);
});

test.each([
  'Xid (PCI:0000:3b:00 GPU-I:05 GPU-CI:00): 43, Ch 00000008',
  'GPU-enabled, gpu-8900x, 12345678 bytes, gpu-170, /malice/',
])('leaves %s', (text) => {
  expect(redacted(text).findings[0].evidence).toEqual([text]);
});

test('ids still join, as values and as keys', () => {
  expect(redacted('')).toMatchObject({
    usable: [FIRST, SECOND],
    host: { name: 'host' },
    facts: { measured: { [SECOND]: 1 } },
  });
});

test('a name that is also one of our words spoils nothing', () => {
  const text = 'ready: /dev/nvidia0 is ready';
  expect(redacted(text, { user: 'nvidia', hostname: 'ready' })).toMatchObject({
    verdict: 'ready',
    findings: [{ evidence: [text] }],
  });
});

test('a host whose name is a plain word is removed from commands', () => {
  const { findings } = redacted('`kubectl delete pod trainer`', { hostname: 'trainer' });
  expect(findings[0].evidence).toEqual(['`kubectl delete pod host`']);
});

test('no user name survives in a path', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^zq[\w.$+-]{0,8}[a-z]$/), (user) => {
      const report = redacted(`/data/${user}/lib`, { user, home: `/u/${user}` });
      return !JSON.stringify(report).includes(user);
    }),
    { seed: 1 },
  );
});

test.each(['jsmith@corp.example', 'CORP\\jsmith', 'CORP+jsmith'])(
  'the short form of the login %s',
  (user) => {
    expect(redacted('/scratch/jsmith/lib', { user }).findings[0].evidence).toEqual(['/scratch/user/lib']);
  },
);
