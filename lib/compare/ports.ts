// InfiniBand and RoCE ports that are down or slow.
import { groupBy } from '../model/group-by';
import type { Outlier } from './comparison';
import { outlier } from './fields';
import type { SavedPort } from './saved-facts';
import type { SavedReport } from './saved-report';
import { mode } from './statistics';

/** As NCCL_IB_HCA spells it. */
export const portName = ({ adapter, port }: SavedPort): string => `${adapter}:${port}`;

const activeRate = ({ state, rateGbps }: SavedPort) => (state === 'ACTIVE' ? rateGbps : null);

/** The sum of the active ports' rates. */
export function totalRate({ rdma }: SavedReport): number {
  return rdma.ports.reduce((sum, port) => sum + (activeRate(port) ?? 0), 0);
}

/**
 * The active ports by rate, such as `8 x 400 Gb/s + 1 x 100 Gb/s`. Names are left out, since identical nodes
 * number their adapters differently. Null where no port was seen, as in some containers.
 */
export function activePortsOf({ rdma: { ports } }: SavedReport): string | null {
  if (ports.length === 0 || ports.some(({ state }) => state === null)) return null;
  const rates = ports.flatMap((port) => activeRate(port) ?? []).sort((a, b) => b - a);
  const byRate = groupBy(rates, (rate) => rate);
  return [...byRate].map(([rate, same]) => `${same.length} x ${rate} Gb/s`).join(' + ') || 'none';
}

/** The ports at a rate of which the peer has fewer, without those that are the same there under the same name. */
function portsBeyond(own: SavedPort[], peer: SavedPort[]): SavedPort[] {
  const like = (port: SavedPort, among: SavedPort[]) =>
    among.filter((other) => activeRate(other) === activeRate(port));
  return own.filter((port) => {
    const theirs = like(port, peer);
    return like(port, own).length > theirs.length && !theirs.map(portName).includes(portName(port));
  });
}

export function portDifferences(reference: SavedReport, report: SavedReport): Outlier[] {
  const [value, usual] = [activePortsOf(report), activePortsOf(reference)];
  if (value === null || usual === null || value === usual) return [];
  const changed = portsBeyond(report.rdma.ports, reference.rdma.ports);
  // An adapter that has vanished has a name only on the peer.
  const ports = changed.length > 0 ? changed : portsBeyond(reference.rdma.ports, report.rdma.ports);
  return [outlier(report, null, { field: 'activeRdmaPorts', value, usual, ports: ports.map(portName) })];
}

export function oddPorts(group: SavedReport[]): Outlier[] {
  const values = group.map(activePortsOf);
  const usual = mode(values);
  const reference = usual && group[values.indexOf(usual.value)];
  return reference ? group.flatMap((report) => portDifferences(reference, report)) : [];
}
