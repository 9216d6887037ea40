import { resolve } from 'node:path';
import { describeIf } from '../support/requires';
import { loadMachine } from '../support/simulate';
import { besideMps, busy, corrupting, dying, fabricNotReady, healthy } from './machines';
import { BOOTING_SECONDS } from './recipes';
import { hasSlurm, startCluster } from './slurm-cluster';

const address = loadMachine(healthy).gpus[1].pciBusId.toLowerCase().slice(-12);

describeIf(hasSlurm(), 'sudo scripts/install/all.sh, and run as root')('a three-node Slurm', () => {
  let cluster;
  beforeAll(async () => (cluster = await startCluster()));
  beforeEach(() => cluster.reset());
  afterAll(() => cluster?.stop());

  const job = (node, ...options) => cluster.run('srun', `--nodelist=${node}`, ...options, 'echo', 'ran');
  const ran = { status: 0, stdout: 'ran\n' };

  test('the Prolog drains the bad node with our reason, and not the busy one', async () => {
    cluster.enableProlog();
    cluster.put('n1', healthy);
    cluster.put('n2', corrupting);
    cluster.put('n3', busy);
    const [good, bad, taken] = await Promise.all(['n1', 'n2', 'n3'].map((node) => job(node, '--gres=gpu:2')));
    expect([good, taken]).toMatchObject([ran, ran]);
    expect(bad.stdout).toBe('');
    expect(await cluster.drained()).toEqual({
      n2: expect.stringMatching(`^memory-corruption on ${address}: `),
    });
  });

  test('network takes its ranks and its first node from srun', async () => {
    for (const node of ['n1', 'n2', 'n3']) cluster.put(node, node === 'n2' ? corrupting : healthy);
    const srun = ['srun', '-N3', '--ntasks-per-node=2', '--gres=gpu:2', `${cluster.folder}/gpu-doctor`];
    const { status, stdout } = await cluster.run(...srun, 'network', '--python=none', '--json');
    expect(JSON.parse(stdout)).toMatchObject({
      launcher: 'Slurm',
      findings: [{ code: 'memory-corruption', hosts: ['n2'] }],
      nodes: [
        { host: 'n1', ranks: [0, 1] },
        { host: 'n2', ranks: [2, 3] },
        { host: 'n3', ranks: [4, 5] },
      ],
      exclude: ['n2'],
    });
    expect(status).toBe(1);
  });

  test("the Prolog tests only the job's GPUs", async () => {
    cluster.enableProlog();
    const { readCalls } = cluster.put('n2', corrupting);
    expect(await job('n2')).toMatchObject(ran);
    expect(readCalls()).toEqual([]);
    expect(await job('n2', '--gres=gpu:1')).toMatchObject(ran);
    expect(new Set(readCalls().flatMap(({ kernel, gpu }) => (kernel ? gpu : [])))).toEqual(new Set([0]));
    expect(await cluster.drained()).toEqual({});
  });

  test('the Prolog does not drain for a time-out or a typo', async () => {
    cluster.enableProlog();
    cluster.put('n1', { ...healthy, faults: [{ kind: 'delay', call: 'cuInit', ms: 30_000 }] }, '--timeout=1');
    cluster.put('n2', healthy, '--levle=quick');
    cluster.put('n3', healthy, '--device=7');
    const jobs = await Promise.all(['n1', 'n2', 'n3'].map((node) => job(node, '--gres=gpu:2')));
    expect(jobs).toMatchObject([ran, ran, ran]);
    expect(await cluster.drained()).toEqual({});
  });

  test('the sweep gets every CPU, and names the node with the other driver and the node that did not answer', async () => {
    const sweep = () => cluster.run(resolve('examples/slurm/sweep.sh'), 'n[1-3]', '2');
    cluster.put('n1', healthy);
    cluster.put('n2', healthy);
    cluster.put('n3', { ...healthy, driver: { version: '550.54.15' } });
    expect(await sweep()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(
        /^ALIKE +n\[1-2\]\n.*\nODD +n3\n +driver +550.54.15, usually 570.133.20\n/,
      ),
    });
    expect(['n1', 'n2', 'n3'].map(cluster.cpusGiven)).toEqual([4, 4, 4]);
    cluster.put('n3', healthy, '--levle=quick');
    expect(await sweep()).toMatchObject({ status: 1, stdout: expect.stringMatching(/^MISSING +n3$/m) });
  });

  test.each([
    ['health check', () => cluster.checkHealth('n1', 'n2', 'n3')],
    [
      'Prolog',
      async () => {
        cluster.enableProlog();
        const jobs = await Promise.all(['n1', 'n2', 'n3'].map((node) => job(node, '--gres=gpu:2')));
        expect(jobs).toMatchObject([ran, { stdout: '' }, ran]);
      },
    ],
  ])(
    "the %s drains for Fabric Manager only after boot, and never for another user's MPS job",
    async (_, runHook) => {
      cluster.put('n1', fabricNotReady);
      cluster.setUptime('n1', BOOTING_SECONDS);
      cluster.put('n2', fabricNotReady);
      const { readCalls } = cluster.put('n3', besideMps);
      await runHook();
      expect(await cluster.drained()).toEqual({ n2: expect.stringMatching(/^fabric-not-ready/) });
      expect(readCalls().map(({ call }) => call)).toContain('cuDeviceGetCount');
    },
  );

  test("the health check drains the dying node, opens no context, and keeps an administrator's reason", async () => {
    const nodes = [cluster.put('n1', dying), cluster.put('n2', dying), cluster.put('n3', busy)];
    await cluster.run('scontrol', 'update', 'NodeName=n1', 'State=DRAIN', 'Reason=new fans');
    await cluster.checkHealth('n1', 'n2', 'n3');
    expect(await cluster.drained()).toEqual({
      n1: 'new fans',
      n2: expect.stringContaining(` on ${address}: `),
    });
    for (const { readCalls } of nodes) {
      const calls = readCalls().map(({ call }) => call);
      expect(calls).toContain('nvmlInit');
      expect(calls).not.toContain('cuDevicePrimaryCtxRetain');
    }
  });
});

describeIf(hasSlurm(), 'sudo scripts/install/all.sh, and run as root')("Slurm's numbers for GPUs", () => {
  const withMinors = (...minors) => ({ ...healthy, gpus: minors.map((minor) => ({ nvml: { minor } })) });

  test.each([
    ['device files that are not in PCI order', ['nvidia[0-1]'], withMinors(1, 0), 1, [1]],
    ['a gres.conf that leaves out the first GPU', ['nvidia[1-2]'], withMinors(0, 1, 2), 2, [1, 2]],
    ['a gres.conf that skips a GPU', ['nvidia0', 'nvidia2'], withMinors(2, 1, 0), 2, [0, 2]],
  ])("lead the Prolog to the job's GPUs with %s", async (_, gpuFiles, machine, count, tested) => {
    const cluster = await startCluster(gpuFiles);
    try {
      await cluster.reset();
      cluster.enableProlog();
      const { readCalls } = cluster.put('n1', machine);
      expect(await cluster.run('srun', '--nodelist=n1', `--gres=gpu:${count}`, 'true')).toMatchObject({
        status: 0,
      });
      expect(new Set(readCalls().flatMap(({ kernel, gpu }) => (kernel ? gpu : [])))).toEqual(new Set(tested));
    } finally {
      await cluster.stop();
    }
  });
});
