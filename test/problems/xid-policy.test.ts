import { USUAL_SITUATION } from '../../lib/advice/situation';
import { xidsCheck } from '../../lib/checks/health/xids';
import { countersCheck } from '../../lib/checks/stress/counters';
import { explain } from '../../lib/explain/explain';
import { parseKernelLog } from '../../lib/host/kernel-log';
import { judgeXid } from '../../lib/problems/hardware/xid-policy';
import { XIDS } from '../../lib/problems/hardware/xids';
import { conclude, warningOf } from '../../lib/supervise/conclusion';
import { raisedOn } from '../../lib/supervise/xid-watch';
import { busOf, machineWith, ok, uuidOf, verdictOf } from '../support/host-facts';

const [MINUTE, DAY] = [60, 86_400];
const lineOf = (number, text) => `NVRM: Xid (PCI:${busOf(0).slice(0, -2)}): ${number}, ${text}`;
const logWith = (...lines) =>
  parseKernelLog(lines.map((line, index) => `4,${index},0,-;${line}\n`).join(''), 1);
const deviceAt = (index, id = uuidOf(index)) => ({
  id,
  pciBusId: busOf(index),
  nvmlIndex: index,
  cudaIndex: index,
});
const NO_LOG = { readable: false };
const FATAL_SXID = 'nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up';

function countersAfter(changes, healthAfter = {}) {
  const machine = machineWith({ throughput: {}, ...changes });
  const [gpu] = machine.gpus;
  gpu.nvml.healthAfter = ok({ ...gpu.nvml.health.value, ...healthAfter });
  return countersCheck.judge(machine, gpu);
}

test.each([
  [56, '', {}, 'info'],
  [61, '', {}, 'warn'],
  ...[167, 169, 173, 175].map((number) => [number, '', {}, 'fail']),
  [145, '', {}, 'warn'],
  [145, '', { needsRecovery: true }, 'fail'],
  [145, 'RLW_RXPIPE Nonfatal', { needsRecovery: true }, 'info'],
  [154, 'from 0x0 (None) to 0x1 (GPU Reset Required)', {}, 'fail'],
  [154, 'from 0x1 (GPU Reset Required) to 0x0 (None)', {}, 'info'],
  [119, '', { needsRecovery: false }, 'fail'],
  [94, '', { mig: true }, 'info'],
  [95, '', { mig: true }, 'fail'],
])('Xid %d %s, raised just now on a GPU with %j: %s', (number, text, state, severity) => {
  expect(judgeXid({ number, text }, state).severity).toBe(severity);
});

test.each([
  [74, { nvlinks: [true, true] }, 'warn'],
  [74, { nvlinks: [false, true] }, 'warn'],
  [74, { nvlinks: [true, false] }, 'fail'],
  [74, { nvlinks: [] }, 'fail'],
  [74, { nvlinks: [true, true], needsRecovery: true }, 'fail'],
  [62, { answers: true }, 'warn'],
  [62, { answers: false }, 'fail'],
  [95, { answers: true }, 'fail'],
  [61, { answers: true }, 'info'],
])('Xid %d of 40 minutes ago, on a GPU with %j: %s', (number, state, severity) => {
  const text = 'fatal error detected on link 1';
  expect(judgeXid({ number, text, ageSeconds: 40 * MINUTE }, state).severity).toBe(severity);
});

test.each([
  [79, DAY, 1, 'warn'],
  [79, 5 * DAY, 2, 'info'],
  [79, 5 * DAY, 3, 'warn'],
  [13, MINUTE, 9, 'info'],
])('Xid %d of an earlier boot, %d s ago and in %d boots: %s', (number, ageSeconds, boots, severity) => {
  expect(judgeXid({ number, text: '', ageSeconds, boots }).severity).toBe(severity);
});

test('the passive check, counters, run and explain agree on every Xid', async () => {
  const blind = {
    gpus: [{ health: { recoveryAction: null, eccUncorrected: null, unread: { vbios: { code: 999 } } } }],
  };
  const occurrences = [
    ...[...XIDS.map(({ number }) => number), 999].map((number) => [number, 'Ch 8']),
    ...[74, 145].flatMap((number) => ['', 'Fatal', 'Nonfatal'].map((text) => [number, text])),
    [154, 'GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'],
  ];
  for (const [number, text] of occurrences) {
    const line = lineOf(number, text);
    const log = logWith(line);
    const { code, blame, severity, severityForJob, kind } = judgeXid({ number, text });
    const [passive] = verdictOf(xidsCheck, {
      ...blind,
      settings: { level: 'passive' },
      host: { kernelLog: log },
    }).findings;
    const [counters] = countersAfter({ ...blind, loggedDuringTest: log }).findings;
    const [run] = raisedOn([deviceAt(0)], machineWith().facts, log, [{ uuid: uuidOf(0), xid: number }]);
    const { findings: explained } = await explain(`${line}\n`);
    expect({ line, passive, counters, run, explained }).toMatchObject({
      line,
      // A contained error has ended its program by the time that a later check reads of it.
      passive: { code, blame, severity: kind === 'contained' ? 'warn' : severity },
      counters: { code, blame, severity },
      run: { code, blame, severity },
      explained: severityForJob === 'info' ? [] : [{ code, blame, severity: severityForJob }],
    });
  }
});

describe('run', () => {
  const report = {
    host: { name: 'n1' },
    verdict: 'ready',
    level: 'standard',
    findings: [],
    devices: [],
    options: { pick: null },
  };
  const concluded = (xids) =>
    conclude({ xids, before: report, after: report, sync: false, situation: USUAL_SITUATION });
  const { facts } = machineWith();

  test('does not blame the hardware for an NVLink Xid that may not have been fatal', () => {
    const xids = raisedOn([deviceAt(0)], facts, NO_LOG, [{ uuid: uuidOf(0), xid: 145 }]);
    expect(concluded(xids)).toMatchObject({ code: 'nvlink-error', blame: 'undetermined' });
    expect(warningOf(xids, USUAL_SITUATION).summary).not.toContain('this node');
  });

  test('blames it for one fatal line among thousands that were not', () => {
    const log = logWith(lineOf(145, 'Fatal'), ...Array(2000).fill(lineOf(145, 'Nonfatal')));
    expect(concluded(raisedOn([deviceAt(0)], facts, log, [])).blame).toBe('hardware');
  });

  test("keeps the Xids that NVML reports on a MIG instance's parent, but not another instance's as a cause", () => {
    const migInstances = [{ uuid: 'MIG-1' }, { uuid: 'MIG-2' }];
    const partitioned = machineWith({ gpus: [{ device: { migEnabled: true, migInstances } }] }).facts;
    const events = [31, 95].map((xid) => ({ uuid: uuidOf(0), xid }));
    expect(raisedOn([deviceAt(0, 'MIG-2')], partitioned, NO_LOG, events)).toMatchObject([
      { number: 31, sourceId: 'MIG-2', severityForJob: 'info' },
      { number: 95, sourceId: 'MIG-2', severityForJob: 'fail' },
    ]);
  });

  test('blames a fatal SXid only for a job on several GPUs', () => {
    const log = logWith(FATAL_SXID);
    expect(raisedOn([deviceAt(0)], facts, log, [])).toEqual([]);
    expect(concluded(raisedOn([deviceAt(0), deviceAt(1)], facts, log, [])).summary).toMatch(
      /^NVSwitch 0000:05:00.0 raised SXid 20034 .*: this node$/,
    );
  });
});

test.each([
  [{ crc: 5, replays: 7, recoveries: 1 }, []],
  [{ crc: 9, replays: 7, recoveries: 1 }, []],
  [{ crc: 9, replays: 10, recoveries: 1 }, ['3 NVLink replays during the test']],
  [{ crc: 5, replays: null, recoveries: 2 }, ['1 NVLink recovery during the test']],
])('counters, when NVLink errors end at %j', (nvlinkErrors, summaries) => {
  const gpus = [{ health: { nvlinkErrors: { crc: 5, replays: 7, recoveries: 1 } } }];
  expect(countersAfter({ gpus }, { nvlinkErrors }).findings.map(({ summary }) => summary)).toEqual(summaries);
});

test.each([
  ['20034, Fatal, Link 30 LTSSM Fault Up', [true, false], 'fail, fail nvlink-error'],
  ['20034, Fatal, Link 30 LTSSM Fault Up', [true, true], 'warn, warn nvlink-error'],
  ['23001, Fatal, Link 3 egress DST-VC credit overflow', [true, true], 'fail, fail nvlink-error'],
  ['12028, Non-fatal, Link 32 egress non-posted PRIV error', [true, false], 'pass, info nvlink-error'],
  ['12028, Severity 0 Engine instance 32 Sub-engine instance 00', [true, false], 'pass'],
])('SXid %s, with the links %j', (text, nvlinks, brief) => {
  const kernelLog = logWith(`nvidia-nvswitch0: SXid (PCI:0000:05:00.0): ${text}`);
  expect(verdictOf(xidsCheck, { gpus: [{ health: { nvlinks } }], host: { kernelLog } }).brief).toBe(brief);
});

test('a fatal SXid during the test fails the machine', () => {
  const changes = { host: { kernelLog: logWith() }, loggedDuringTest: logWith(FATAL_SXID) };
  expect(verdictOf(xidsCheck, changes).brief).toBe('fail, fail nvlink-error');
});
