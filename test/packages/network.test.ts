// The real NCCL is the reference for the choice of interface, and the real torchrun and torch.distributed for the rest.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { canMakeNamespaces } from '../examples/namespace';
import { deadEnd, NETWORK, onNodes } from '../support/nodes';
import { describeIf } from '../support/requires';

const ENVIRONMENT = resolve('.cache/packages/torch');
const PYTHON = `${ENVIRONMENT}/bin/python`;

describeIf(existsSync(PYTHON) && canMakeNamespaces(), 'scripts/install/packages.sh, and run as root')(
  'network',
  () => {
    // Each node is a job of its own, with a layout of its own.
    const LAYOUTS = [
      [['docker0', 'virbr0'], {}, 'eth0'],
      [['br-1', 'ib0'], {}, 'ib0'],
      [['docker0', 'tun0'], {}, 'tun0'],
      [['docker0'], { NCCL_SOCKET_IFNAME: '^docker0' }, 'lo'],
      [['eth01'], { NCCL_SOCKET_IFNAME: 'eth0' }, 'eth01'],
      [['eth01'], { NCCL_SOCKET_IFNAME: '=eth0,bond0' }, 'eth0'],
    ];
    const choices = async (variables) => {
      const { nodes } = await onNodes(LAYOUTS.length, {
        before: (n) =>
          LAYOUTS[n][0].map((name, place) => deadEnd(name, `172.${20 + place}.0.1/16`)).join('\n'),
        env: (n) => ({ RANK: '0', WORLD_SIZE: '1', ...LAYOUTS[n][1], ...variables }),
      });
      return nodes
        .map(({ stdout }) => JSON.parse(stdout).nodes[0])
        .map((node) => [node.interface, node.chosenBy]);
    };

    test('the rules choose the interface that the real NCCL does', async () => {
      const expected = (source) => LAYOUTS.map(([, , name]) => [name, source]);
      expect(await choices({ LD_LIBRARY_PATH: `${ENVIRONMENT}/lib` })).toEqual(expected('libnccl'));
      expect(await choices({})).toEqual(expected('rules'));
    });

    // The simulator's driver is not one that CUDA's runtime starts on, so torch has no GPU and uses Gloo.
    const tried = [...NETWORK, `--python=${PYTHON}`, '--try-programs', '--level=passive'];

    test('under torchrun, two ranks on each of two nodes add up exactly', async () => {
      const { report, statuses, left } = await onNodes(2, {
        argv: (n) => [
          ...[PYTHON, '-m', 'torch.distributed.run', '--nnodes=2', '--nproc-per-node=2', `--node-rank=${n}`],
          ...['--master-addr=node0', '--no-python', ...tried, '--skip=python', '--fail-on=all-reduce-failed'],
        ],
      });
      expect(report.nodes).toMatchObject([
        { ranks: [0, 1], chosenBy: 'libnccl', nccl: { path: expect.stringContaining('packages/torch/lib') } },
        { ranks: [2, 3], chosenBy: 'libnccl' },
      ]);
      expect(report.allReduce).toMatchObject({ outcome: 'passed', ranks: 4, backend: 'gloo' });
      expect(report.allReduce.busGBps).toBeGreaterThan(0);
      expect(report.notes.join(' ')).toMatch(/nothing about RDMA.*used Gloo/);
      expect([statuses, left]).toEqual([[0, 0], '']);
    }, 300_000);

    test.each([
      ['gave wrong sums', 'tensor[-1] += 1', []],
      ['hung', 'time.sleep(600)', ['--step-timeout=4']],
    ])(
      'an all-reduce that %s on one rank',
      async (words, fault, options) => {
        const folder = mkdtempSync(join(tmpdir(), 'faulty-torch-'));
        const source = `
import time, torch.distributed as dist
real = dist.all_reduce
def faulty(tensor):
    real(tensor)
    ${fault}
dist.all_reduce = faulty`;
        writeFileSync(join(folder, 'sitecustomize.py'), source);
        const { report, statuses, left } = await onNodes(2, {
          argv: () => [...tried, '--skip=python,torch,libcuda,shm', ...options],
          env: (n) => (n === 1 ? { PYTHONPATH: folder } : {}),
        }).finally(() => rmSync(folder, { recursive: true }));
        expect([report.summary, statuses, left]).toEqual([`The all-reduce ${words}`, [1, 1], '']);
      },
      300_000,
    );

    test('two rounds in pairs find the node that spoils the all-reduce', async () => {
      const { report, statuses, left } = await onNodes(4, {
        argv: () => tried,
        env: (n) => (n === 2 ? { GLOO_SOCKET_IFNAME: 'absent0' } : {}),
      });
      expect(report).toMatchObject({
        summary: 'The all-reduce failed, because of node2',
        exclude: ['node2'],
      });
      expect(report.allReduce.pairs).toHaveLength(4);
      expect([statuses, left]).toEqual([[1, 1, 1, 1], '']);
    }, 300_000);
  },
);
