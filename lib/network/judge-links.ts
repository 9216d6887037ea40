// Whether the nodes can reach each other at the addresses that NCCL will give out.
import { groupBy } from '../model/group-by';
import { step, type FixStep } from '../problems/steps';
import type { Node } from './meeting';
import type { LinkResult } from './messages';
import { isLoopback } from './nccl-interface';
import { namesOf, networkFinding, type NetworkFinding } from './network-report';

interface Link extends Omit<LinkResult, 'to'> {
  from: Node;
  to: Node;
}

const workingName = ({ network, workingAddress }: Node) =>
  network?.interfaces.find(({ address }) => address === workingAddress)?.name;

/** NCCL would use another interface than the one over which this node met the others. */
const isAstray = (node: Node) =>
  workingName(node) !== undefined && workingName(node) !== node.network?.chosen?.name;

const describeChoice = ({ host, network }: Node) =>
  `${host}: ${network?.chosen?.name ?? ''} with ${network?.chosen?.address ?? ''}, by ${network?.chosenBy === 'libnccl' ? "its libnccl's own answer" : "NCCL's rules"}`;

function interfaceStep(nodes: Node[]): FixStep {
  const names = [...new Set(nodes.flatMap((node) => workingName(node) ?? []))];
  return names.length > 0 ? step('set-nccl-interface', { names: names.join(',') }) : 'choose-nccl-interface';
}

function judgeAddresses(nodes: Node[]): NetworkFinding[] {
  const spansNetworks = new Set(nodes.map(({ networkId }) => networkId)).size > 1;
  const holders = groupBy(
    nodes.flatMap(
      ({ networkId, network }) => network?.interfaces.map(({ address }) => ({ address, networkId })) ?? [],
    ),
    ({ address }) => address,
  );
  const isShared = (node: Node, address: string) =>
    !isLoopback(address) &&
    holders.get(address)?.some(({ networkId }) => networkId !== node.networkId) === true;
  const steps = [interfaceStep(nodes)];
  const findings: NetworkFinding[] = [];
  const report = (holds: (node: Node) => unknown, make: (found: Node[]) => NetworkFinding) => {
    const found = nodes.filter(holds);
    if (found.length > 0) findings.push(make(found));
  };

  report(
    ({ network }) => network && !network.chosen,
    (found) =>
      networkFinding('wrong-interface', found, {
        summary: `No interface on ${namesOf(found)} fits NCCL's settings`,
        evidence: found.map(({ host, network }) => {
          const given =
            network?.settings.filter(([name]) => /^NCCL_SOCKET_(IFNAME|FAMILY)$/.test(name)) ?? [];
          const names = new Set(network?.interfaces.flatMap(({ name, running }) => (running ? name : [])));
          return `${host} has ${[...names].join(', ')}, and ${given.map((pair) => pair.join('=')).join(' and ')}`;
        }),
        steps,
      }),
  );
  report(
    ({ network }) => spansNetworks && network?.chosen && isLoopback(network.chosen.address),
    (found) =>
      networkFinding('wrong-interface', found, {
        summary: `NCCL would use loopback on ${namesOf(found)}`,
        evidence: found.map(describeChoice),
        steps,
      }),
  );
  report(
    (node) => node.network?.chosen && isShared(node, node.network.chosen.address),
    (found) =>
      networkFinding('shared-address', found, {
        summary: `NCCL would use ${found[0]?.network?.chosen?.address ?? ''}, which several nodes have`,
        evidence: found.map(describeChoice),
        steps: found.some(isAstray) ? steps : ['give-own-addresses'],
      }),
  );
  if (findings.length > 0) return findings;

  const sharedOthers = (node: Node) =>
    node.network?.matching.filter(({ address }) => isShared(node, address)) ?? [];
  report(
    (node) => !node.network?.hasRdma && sharedOthers(node).length > 0,
    (found) =>
      networkFinding('shared-address', found, {
        severity: 'warn',
        summary: 'Without RDMA, NCCL may also send over an address that several nodes have',
        evidence: found.map(
          (node) =>
            `${node.host}: ${sharedOthers(node)
              .map(({ name, address }) => `${name} with ${address}`)
              .join(', ')}`,
        ),
        steps,
      }),
  );
  report(
    ({ network }) => spansNetworks && network?.loopbackName,
    (found) =>
      networkFinding('name-resolves-to-loopback', found, {
        severity: 'warn',
        summary: `The host name resolves to loopback on ${namesOf(found)}, so Gloo cannot connect`,
        evidence: ['A job that uses NCCL alone is not affected.'],
        steps: [
          step('set-gloo-interface', { name: found.map(workingName).find(Boolean) ?? 'NAME' }),
          'correct-hosts-file',
        ],
      }),
  );
  return findings;
}

function linksOf(nodes: Node[]): Link[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return nodes.flatMap((from) =>
    from.links.flatMap((link) => {
      const to = byId.get(link.to);
      return to ? { ...link, from, to } : [];
    }),
  );
}

/** The nodes that none of several peers can call, or that can call none of them, while these are a minority. */
export function isolatedNodes(nodes: Node[]): Node[] {
  const tested = linksOf(nodes).filter(({ outcome }) => outcome !== 'untested');
  const isolated = (['from', 'to'] as const).flatMap((end) =>
    [...groupBy(tested, (link) => link[end])].flatMap(([node, links]) =>
      links.length > 1 && links.every(({ outcome }) => outcome !== 'passed') ? node : [],
    ),
  );
  const distinct = [...new Set(isolated)];
  return distinct.length < nodes.length / 2 ? distinct : [];
}

function judgeCalls(nodes: Node[]): NetworkFinding[] {
  const isolated = isolatedNodes(nodes);
  const failed = linksOf(nodes).filter(({ outcome }) => outcome !== 'passed' && outcome !== 'untested');
  // On a network of their own, such as InfiniBand's, nodes that are astray can reach each other.
  const passed = linksOf(nodes).filter(({ outcome }) => outcome === 'passed');
  const reached = new Set(passed.map(({ to }) => to));
  const works = new Set(
    [...reached].flatMap((node) => (isAstray(node) ? (node.network?.chosen?.name ?? []) : [])),
  );
  const codeOf = ({ outcome, to }: Link) => {
    if (outcome === 'large-packets-lost') return 'mtu-too-large';
    return isAstray(to) && !works.has(to.network?.chosen?.name ?? '') ? 'wrong-interface' : 'port-blocked';
  };
  return Array.from(groupBy(failed, codeOf), ([code, links]) => {
    // A link between two isolated nodes shows the fault of only one of them.
    const telling = links.filter(({ from, to }) => isolated.includes(from) !== isolated.includes(to));
    const blamed = isolated.filter((node) => telling.some(({ from, to }) => from === node || to === node));
    const about = blamed.length > 0 ? blamed : [...new Set(links.map(({ to }) => to))];
    const evidence = links.map(({ from, to, detail }) => {
      const { chosen, port } = to.network ?? {};
      const place =
        code === 'mtu-too-large'
          ? `MTU ${from.network?.chosen?.mtu ?? '?'} and ${chosen?.mtu ?? '?'}`
          : `port ${port ?? '?'}`;
      return `${from.host} to ${to.host} (${chosen?.name ?? ''}, ${chosen?.address ?? ''}, ${place}): ${detail}`;
    });
    const details = {
      'mtu-too-large': {
        summary: `Large packets to or from ${namesOf(about)} are lost, so the MTU is too large`,
      },
      'port-blocked': { summary: `Connections to or from ${namesOf(about)} are blocked` },
      'wrong-interface': {
        summary: `NCCL would use ${links[0].to.network?.chosen?.name ?? ''} on ${namesOf(about)}, which other nodes cannot reach`,
        steps: [interfaceStep(nodes)],
      },
    };
    return networkFinding(code, about, { ...details[code], evidence });
  });
}

export function judgeLinks(nodes: Node[]): NetworkFinding[] {
  return [...judgeAddresses(nodes), ...judgeCalls(nodes)];
}
