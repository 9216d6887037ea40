// Why the loaded driver cannot use a GPU that is on the bus, as far as the kernel log says.
import type { FixStep } from '../../problems/steps';
import type { HostFacts } from '../../model/facts/host';
import { finding, type KnownFinding } from '../../problems/finding';
import { decidingXid, isFault } from '../../problems/hardware/xid-policy';
import { judgeLogged, loggedFaults, xidsAt } from '../xids/logged-xids';
import { driverLogLine } from './failure';

export const NOT_STARTED_STEPS: FixStep[] = [
  'avoid-node',
  'collect-vendor-report',
  'power-cycle',
  'try-another-driver',
  'check-power-and-seating',
];

export function needsOpenModule(subject: string, evidence: string[]): KnownFinding {
  return finding('driver-not-loaded', {
    summary: `${subject} needs NVIDIA's open kernel module`,
    evidence,
    steps: ['avoid-node', 'install-open-module', 'reboot'],
  });
}

/** For a GPU that neither CUDA nor NVML lists. Null when there is no sign of a fault. */
export function whyGpuFailed(host: HostFacts, pciBusId: string): KnownFinding | null {
  const logged = (words: string) =>
    driverLogLine(host, new RegExp(`${pciBusId.replace('.', '\\.')}.*${words}`));
  const subject = `The GPU at ${pciBusId}`;
  const wrongModule = logged('open kernel modules');
  if (wrongModule.length > 0) return needsOpenModule(subject, wrongModule);

  const silent = host.silentGpus.includes(pciBusId) ? ['its PCI configuration reads as all ones'] : [];
  const fell = [...silent, ...logged('fallen off')];
  const notStarted = logged('RmInitAdapter');
  const evidence = [...fell, ...loggedFaults(host, pciBusId), ...notStarted];
  const faults = judgeLogged(xidsAt(host, pciBusId)).filter(isFault);
  if (fell.length > 0 || faults.some(({ code }) => code === 'gpu-fell-off-bus')) {
    return finding('gpu-fell-off-bus', { summary: `${subject} has fallen off the bus`, evidence, pciBusId });
  }

  const deciding = decidingXid(faults);
  const xid = deciding?.severity === 'info' ? undefined : deciding;
  if (notStarted.length === 0 && xid?.severity !== 'fail') return null;
  const failure =
    notStarted.length > 0
      ? `The driver could not start the GPU at ${pciBusId}`
      : `${subject} no longer answers`;
  return finding(xid?.code ?? 'gpu-hardware-fault', {
    summary: xid ? `${failure}, after ${xid.name}: ${xid.meaning}` : failure,
    blame: xid?.blame ?? 'undetermined',
    evidence,
    steps: NOT_STARTED_STEPS,
  });
}
