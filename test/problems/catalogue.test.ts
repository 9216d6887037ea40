import fc from 'fast-check';
import { PROBLEMS } from '../../lib/problems/catalogue';
import { codeOfCudaError } from '../../lib/problems/driver/cuda-errors';
import { finding } from '../../lib/problems/finding';
import { describeXid, parseXidLine } from '../../lib/problems/hardware/xids';

test.each(Object.entries(PROBLEMS))(
  '%s has a short ASCII title and at least one step',
  (code, { title, steps }) => {
    expect(code).toMatch(/^[a-z]+(-[a-z0-9]+)*$/);
    expect(title).toMatch(/^[ -~]{10,80}$/);
    expect(steps).not.toEqual([]);
  },
);

test('a finding takes from the catalogue what it is not given', () => {
  const made = finding('gpu-oom', { severity: 'warn' });
  expect(made).toMatchObject({
    severity: 'warn',
    blame: 'capacity',
    device: null,
    summary: 'GPU memory ran out',
    steps: ['use-less-gpu-memory', 'use-leaner-model', 'check-other-gpu-users'],
  });
});

test.each([
  [802, 'fabric-not-ready'],
  [35, 'driver-too-old'],
  [12345, 'driver-call-failed'],
])('CUDA error %d', (number, code) => {
  expect(codeOfCudaError(number)).toBe(code);
});

test.each([
  [79, '', 'fault'],
  [31, '', 'application'],
  [45, '', 'follower'],
  [149, 'NETIR Fatal XC0', 'fault'],
  [149, 'NETIR Nonfatal XC0', 'harmless'],
  [9999, '', 'unknown'],
])('Xid %d %s is of the kind %s', (number, text, kind) => {
  expect(describeXid(number, text).kind).toBe(kind);
});

test.each([
  ['NVRM: Xid (0000:03:00): 14, Channel 1', ['0000:03:00', 14, null, null, 'Channel 1']],
  ['NVRM: Xid (PCI:0000:3B:00): 94, pid=7062, Contained', ['0000:3b:00', 94, 7062, null, 'Contained']],
  [
    "NVRM: Xid (PCI:0018:01:00): 79, pid='<unknown>', name=<unknown>, gone",
    ['0018:01:00', 79, null, null, 'gone'],
  ],
  [
    'NVRM: Xid (PCI:0000:3b:00 GPU-I:05 GPU-CI:00): 43, pid=7, name=my job, Ch 8',
    ['0000:3b:00', 43, 7, 'my job', 'Ch 8'],
  ],
  [
    'nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, Non-fatal',
    ['0000:05:00', 12028, true, null, null, 'Non-fatal'],
  ],
  ['nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Severity 1 Engine instance 62', null],
])('%s', (line, fields) => {
  const parsed = parseXidLine(line);
  expect(parsed && Object.values(parsed)).toEqual(fields);
});

test('what follows an Xid never changes its number or address', () => {
  fc.assert(
    fc.property(fc.string(), (rest) => {
      expect(parseXidLine(`NVRM: Xid (PCI:0000:3b:00): 13, ${rest}`)).toMatchObject({
        number: 13,
        pciAddress: '0000:3b:00',
      });
    }),
    { seed: 1 },
  );
});
