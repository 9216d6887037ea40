import { describeIf } from '../support/requires';
import { deadEnd, NETWORK, onNodes } from '../support/nodes';
import { canMakeNamespaces } from './namespace';

const within = (seconds) => () => [...NETWORK, '--python=none', `--timeout=${seconds}`];
const on = (node, value) => (n) => (n === node ? value : undefined);
const codes = ({ findings }) => findings.map(({ severity, code }) => `${severity} ${code}`);

describeIf(canMakeNamespaces(), 'run as root')('network, in namespaces', () => {
  test('healthy nodes pass beside a docker0, with names for addresses, and leave nothing running', async () => {
    const { report, statuses, nodes, left } = await onNodes(3, {
      before: () => deadEnd('docker0', '172.17.0.1/16'),
      env: () => ({ MASTER_ADDR: 'node0' }),
    });
    expect(report).toMatchObject({ verdict: 'ready', findings: [], exclude: [] });
    expect(report.nodes.map(({ address }) => address)).toEqual(['10.9.0.1', '10.9.0.2', '10.9.0.3']);
    expect(report.nodes.flatMap(({ links }) => links.map(({ outcome }) => outcome))).toEqual(
      Array(6).fill('passed'),
    );
    expect(statuses).toEqual([0, 0, 0]);
    expect([nodes[1].stdout, nodes[1].stderr, left]).toEqual(['', '', '']);
  });

  test('a bridge with one address on every node is named, and the advice cures it', async () => {
    const before = () => deadEnd('br-1', '172.18.0.1/16');
    const { report, statuses } = await onNodes(2, { before });
    expect(codes(report)).toEqual(['fail shared-address']);
    expect(statuses).toEqual([1, 1]);
    const [, advised] = /NCCL_SOCKET_IFNAME=(\S+)/.exec(report.findings[0].fix[0]);
    const cured = await onNodes(2, { before, env: () => ({ NCCL_SOCKET_IFNAME: advised }) });
    expect(cured.report).toMatchObject({ verdict: 'ready', findings: [] });
  });

  test("one node's VPN is the wrong interface", async () => {
    const { report } = await onNodes(3, { before: on(1, deadEnd('tun0', '100.64.0.7/32')) });
    expect(report.findings).toMatchObject([
      {
        code: 'wrong-interface',
        hosts: ['node1'],
        fix: [expect.stringContaining('NCCL_SOCKET_IFNAME==eth0')],
      },
    ]);
  });

  test.each([
    ['^docker0', 'NCCL would use loopback on node[0-1]'],
    ['bond0', "No interface on node[0-1] fits NCCL's settings"],
  ])('NCCL_SOCKET_IFNAME=%s', async (NCCL_SOCKET_IFNAME, summary) => {
    const { report } = await onNodes(2, { env: () => ({ NCCL_SOCKET_IFNAME }) });
    expect(report.findings).toMatchObject([{ code: 'wrong-interface', summary }]);
  });

  test('a node whose high ports are blocked, and one that loses large packets, are excluded', async () => {
    const { report, statuses } = await onNodes(5, {
      after: (n) =>
        `ip link set eth0 mtu 9000 gso_max_segs 1\n${n === 1 ? 'ip rule add ipproto tcp dport 32768-60999 prohibit' : ''}`,
      onSwitch: on(3, 'ip link set port3 mtu 1500'),
    });
    const found = Object.fromEntries(report.findings.map(({ code, hosts }) => [code, hosts]));
    expect(found).toEqual({ 'port-blocked': ['node1'], 'mtu-too-large': ['node3'] });
    expect(report.exclude.sort()).toEqual(['node1', 'node3']);
    expect(statuses).toEqual([1, 1, 1, 1, 1]);
  });

  test('two nodes that were both given rank 0 find each other', async () => {
    const { report, statuses, nodes } = await onNodes(2, { env: () => ({ RANK: '0' }) });
    expect(report.findings).toMatchObject([
      { code: 'rank-missing', evidence: ['Rank 0 came from node0 and node1', 'Rank 1 of 2 never arrived'] },
    ]);
    expect([statuses, nodes[1].stdout]).toEqual([[1, 1], '']);
  });

  test("a node on which the first one's name is loopback says so, and is missed", async () => {
    const { report, statuses, nodes } = await onNodes(2, {
      env: () => ({ MASTER_ADDR: 'node0' }),
      hosts: (n) => (n === 0 ? '' : '127.0.1.1 head'),
      argv: (n) => ['env', ...(n === 0 ? [] : ['MASTER_ADDR=head']), ...within(10)()],
    });
    expect(report.summary).toBe('Rank 1 of 2 never arrived');
    expect(codes(JSON.parse(nodes[1].stderr))).toEqual(['fail name-resolves-to-loopback']);
    expect(statuses).toEqual([1, 1]);
  });

  test('a host name that resolves to loopback is only a warning, since NCCL does not use it', async () => {
    const rename = (n) => ['sh', '-c', `hostname own${n}; exec "$@"`, 'sh', ...within(120)()];
    const { report } = await onNodes(2, { hosts: (n) => `127.0.1.1 own${n}`, argv: rename });
    expect([report.verdict, ...codes(report)]).toEqual(['ready', 'warn name-resolves-to-loopback']);
  });
});
