// The kernel log's Xids, as the policy judges them and as findings quote them.
import type { HostFacts } from '../../model/facts/host';
import type { LoggedXid } from '../../model/facts/kernel-log';
import { normalisePciAddress } from '../../model/pci';
import { counted } from '../../model/units';
import { isFault, judgeXid, type GpuState, type JudgedXid } from '../../problems/hardware/xid-policy';

const XIDS_QUOTED = 3;

export function xidsAt({ kernelLog }: Pick<HostFacts, 'kernelLog'>, pciBusId: string | null): LoggedXid[] {
  if (!kernelLog?.readable) return [];
  return kernelLog.xids.filter(({ pciAddress }) => normalisePciAddress(pciAddress) === pciBusId);
}

export function judgeLogged(xids: readonly LoggedXid[], state?: GpuState): (LoggedXid & JudgedXid)[] {
  return xids.map((logged) => ({ ...logged, ...judgeXid(logged, state) }));
}

export function formatAge(seconds: number): string {
  if (seconds < 120) return `${seconds} s ago`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min ago`;
  const hours = Math.round(seconds / 3600);
  return `${hours < 48 ? counted(hours, 'hour') : counted(Math.round(hours / 24), 'day')} ago`;
}

export function quoteXid({ line, ageSeconds }: LoggedXid): string {
  return `kernel log, ${formatAge(ageSeconds)}: ${line}`;
}

function quoteLatest(xids: readonly LoggedXid[]): string[] {
  const latest = new Map(xids.map((xid) => [`${xid.pciAddress}/${xid.number}`, xid]));
  return [...latest.values()].slice(-XIDS_QUOTED).map(quoteXid);
}

/** The latest line of each fault that the kernel logged for a GPU, as evidence for what NVML says of it. */
export function loggedFaults(host: HostFacts, pciBusId: string | null): string[] {
  return quoteLatest(judgeLogged(xidsAt(host, pciBusId)).filter(isFault));
}

/** The same for the recent faults of every GPU and NVSwitch, as evidence when CUDA does not start. */
export function recentFaults({ kernelLog }: HostFacts): string[] {
  const xids = judgeLogged(kernelLog?.readable ? kernelLog.xids : []);
  return quoteLatest(xids.filter((xid) => isFault(xid) && xid.severity !== 'info'));
}
