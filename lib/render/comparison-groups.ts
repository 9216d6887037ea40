// Groups and words a comparison, for every format that prints one.
import type { DetailedComparison } from '../compare/detailed-comparison';
import type { ComparedNode, Comparison, Outlier, OutlierField } from '../compare/comparison';
import { NO_FINDING } from '../compare/findings';
import { groupBy, type Group } from '../model/group-by';
import { counted, formatRate } from '../model/units';
import { isSpeed, SPEEDS, type SpeedName } from './speeds';

const FIELD_NAMES: Record<Exclude<OutlierField, SpeedName>, string> = {
  verdict: 'verdict',
  finding: 'finding',
  gpuModel: 'GPU model',
  gpuCount: 'GPU count',
  driver: 'driver',
  libcuda: 'libcuda',
  kernel: 'kernel',
  faultyGpus: 'faulty GPUs',
  vbios: 'VBIOS',
  ecc: 'ECC',
  link: 'PCIe link',
  powerLimitW: 'power limit',
  activeNvlinks: 'NVLinks up',
  remappedRows: 'remapped rows',
  activeRdmaPorts: 'InfiniBand or RoCE ports up',
};

export function fieldName(field: OutlierField): string {
  return isSpeed(field) ? SPEEDS[field].name : FIELD_NAMES[field];
}

/** These vary from GPU to GPU, so several are told as a range. */
function isMeasured(field: OutlierField): boolean {
  return isSpeed(field) || field === 'remappedRows';
}

function formatValues(field: OutlierField, values: Outlier['value'][]): string {
  if (!isMeasured(field)) return `${values[0] ?? ''}${field === 'powerLimitW' ? ' W' : ''}`;
  const sorted = values.map(Number).sort((a, b) => a - b);
  const ends = new Set([sorted[0], sorted.at(-1)].map((value = 0) => formatRate(value)));
  return [...ends].join(' to ') + (isSpeed(field) ? ` ${SPEEDS[field].unit}` : '');
}

/** Differences with the same key are told in one line. */
function keyOf({ field, value, usual }: Outlier): string {
  return isMeasured(field) ? field : `${field} ${value} ${usual}`;
}

/** The word before the value that a node is compared with. */
type Against = 'usually' | 'was' | 'against';

/** Tells differences that share a key. Up to `maxGpus` GPUs are named, and more are counted. */
export function describeDifference(same: Group<Outlier>, against: Against, maxGpus = Infinity): string {
  const [{ field, value, usual, summary = '' }] = same;
  const gpus = same.flatMap(({ device }) => device?.replace(/^((?:GPU|MIG)-.{8}).*/, '$1') ?? []);
  const named = gpus.length > maxGpus ? counted(gpus.length, 'GPU') : gpus.join(', ');
  const where = named && ` on ${named}`;
  if (field === 'finding') {
    if (value !== NO_FINDING) return `${value}${where}: ${summary}`;
    return `${usual} ${against === 'was' ? 'has gone' : 'is only in the base report'}`;
  }
  const [values, usuals] = [same.map((each) => each.value), same.map((each) => each.usual)];
  return `${formatValues(field, values)}${where}, ${against} ${formatValues(field, usuals)}`;
}

export interface AlikeGroup {
  nodes: Group<ComparedNode>;
  names: string[];
  /** What the nodes have in common, then why they are not ready or what they warn of. */
  description: string[];
}

export interface OddGroup {
  nodes: Group<ComparedNode>;
  names: string[];
  /** Why the nodes are not ready, or nothing if they are. */
  trouble: string;
  differences: Group<Outlier>[];
  against: Against;
}

/** Two reports of one host are told apart by their files. */
export function nodeNamer(nodes: ComparedNode[]): (node: ComparedNode) => string {
  const byHost = groupBy(nodes, ({ host }) => host);
  return ({ host, source }) => (byHost.get(host)?.length === 1 ? host : `${host} (${source})`);
}

function troubleOf({ verdict, summary }: ComparedNode): string {
  return verdict === 'ready' ? '' : summary;
}

/** Nodes that differ in the same ways are one group. Those that are not ready come first, then those with findings. */
export function oddGroups({ nodes, outliers }: Comparison): OddGroup[] {
  const bySource = groupBy(outliers, ({ source }) => source);
  const outliersOf = ({ source }: ComparedNode) => bySource.get(source) ?? [];
  const rank = (node: ComparedNode) =>
    node.verdict !== 'ready' ? 0 : outliersOf(node).some(({ field }) => field === 'finding') ? 1 : 2;
  const odd = nodes.filter(({ source }) => bySource.has(source)).sort((a, b) => rank(a) - rank(b));
  const groups = groupBy(odd, (node) =>
    [troubleOf(node), ...new Set(outliersOf(node).map(keyOf).sort())].join('\n'),
  );
  const nameOf = nodeNamer(nodes);
  return Array.from(groups.values(), (group) => ({
    nodes: group,
    names: group.map(nameOf),
    trouble: troubleOf(group[0]),
    differences: [...groupBy(group.flatMap(outliersOf), keyOf).values()],
    against: nodes.length !== 2 ? 'usually' : nodes[0]?.host === group[0].host ? 'was' : 'against',
  }));
}

export function alikeGroups({ nodes, outliers, reports }: DetailedComparison): AlikeGroup[] {
  const odd = new Set(outliers.map(({ source }) => source));
  const groups = groupBy(
    reports.filter(({ node }) => !odd.has(node.source)),
    ({ node }) => [node.gpuModel, node.verdict, node.level === 'passive', troubleOf(node)].join(),
  );
  const nameOf = nodeNamer(nodes);
  return Array.from(groups.values(), ([first, ...rest]) => {
    const { gpuModel, gpuCount, driver, verdict, level } = first.node;
    const group: Group<ComparedNode> = [first.node, ...rest.map(({ node }) => node)];
    const traits = [
      `${counted(group.length, 'node')} ${verdict}${level === 'passive' ? ' (passive)' : ''}`,
      gpuModel === null ? 'no known GPU' : `${gpuCount} x ${gpuModel}`,
      driver !== null && `driver ${driver}`,
    ];
    const warnings = [first, ...rest].flatMap(({ findings }) => [
      ...new Set(findings.filter(({ severity }) => severity === 'warn').map(({ code }) => code)),
    ]);
    const shared = Array.from(
      groupBy(warnings, (code) => code),
      ([code, holders]) => `${code} on ${counted(holders.length, 'node')}`,
    );
    const description = [
      traits.filter(Boolean).join(', '),
      troubleOf(first.node),
      shared.length > 0 ? `Warnings: ${shared.join(', ')}` : '',
    ];
    return { nodes: group, names: group.map(nameOf), description: description.filter(Boolean) };
  });
}

export function conclusionOf({ nodes, outliers, missing, unreadable }: Comparison): {
  text: string;
  isWell: boolean;
} {
  const odd = new Set(outliers.map(({ source }) => source)).size;
  const notReady = nodes.filter(({ verdict }) => verdict !== 'ready').length;
  const parts = [
    odd > 0 ? `${odd} odd` : nodes.length > 0 && 'no differences',
    notReady > 0 && `${notReady} not ready`,
    missing.length > 0 && `${missing.length} missing`,
    unreadable.length > 0 && `${unreadable.length} unreadable`,
  ].filter(Boolean);
  return {
    text: `${counted(nodes.length, 'report')}: ${parts.join(', ')}`,
    isWell: nodes.length > 0 && odd + notReady + missing.length + unreadable.length === 0,
  };
}
