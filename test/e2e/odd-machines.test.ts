import { judge } from '../../lib/judge/report';
import { redactReport } from '../../lib/render/redact';
import { alarmsIn, describeOnMadeUpHosts, describeWithVulkan } from '../support/made-up-hosts';
import { doctor, loadMachine, reportOn } from '../support/simulate';

const checkOf = (report, wanted) => report.checks.find(({ id }) => id === wanted);

async function isReady(machine, id, status, summary) {
  const { report } = await reportOn(machine);
  expect([report.verdict, alarmsIn(report)]).toEqual(['ready', []]);
  expect(checkOf(report, id)).toMatchObject({ status, summary: expect.stringMatching(summary) });
}

describeOnMadeUpHosts('healthy but odd machines', () => {
  // Each row also names the check that met the oddity.
  test.each([
    ['desktop-geforce', 'xids', 'skip', /needs root/],
    ['wsl2', 'libcuda', 'pass', /the same driver/],
    ['mig-slice', 'mig', 'pass', /1 instance/],
    ['one-of-eight', 'lost-gpus', 'pass', /1 GPU responds/],
    ['gvisor', 'xids', 'skip', /gVisor/],
    ['unified-memory', 'ecc', 'skip', /not checked/],
    ['power-capped', 'throttling', 'pass', /power cap/],
    ['old-xid', 'xids', 'pass', /2 Xids/],
    ['remapped-rows', 'ecc', 'pass', /no uncorrected/],
    ['newer-toolkit', 'python', 'pass', /torch 2.8.0/],
  ])('%s', isReady);

  test('a GPU that is full of page cache has the memory that a job needs', async () => {
    const everyGpu = { computeMode: 'exclusive', pageCache: '78.5GiB' };
    const { report } = await reportOn(
      { extends: 'server-8gpu', everyGpu, host: {} },
      '--device',
      '0',
      '--min-memory',
      '70GiB',
    );
    expect([report.verdict, checkOf(report, 'min-memory').summary]).toEqual([
      'ready',
      expect.stringMatching(/^70 GiB allocated/),
    ]);
  });

  test('names the other processes that it can see', async () => {
    const machine = {
      extends: 'power-capped',
      gpus: { 0: { processes: [{ pid: process.pid, memory: '1GiB' }] } },
    };
    await isReady(machine, 'processes', 'pass', new RegExp(`\\S+ \\(pid ${process.pid}, 1 GiB\\)`));
  });

  test('a redacted report is judged again to the same result', async () => {
    const { gpus } = loadMachine('ecc-error');
    const env = {
      CUDA_VISIBLE_DEVICES: `${gpus[2].uuid.slice(0, 12)},${gpus[5].uuid},GPU-dead,${gpus[0].uuid}`,
    };
    const { report } = await reportOn({ extends: 'ecc-error', env }, '--device', gpus[2].uuid.slice(4, 12));
    const redacted = redactReport(report);
    expect(alarmsIn(redacted)).toEqual(['fail ecc-uncorrectable', 'warn devices-hidden']);
    const again = judge(redacted.options, redacted.facts, redacted.durationMs);
    expect({ ...again, version: redacted.version }).toEqual(redacted);
    for (const { uuid } of gpus) expect(JSON.stringify(redacted)).not.toContain(uuid.slice(4, 12));
  });

  test('a Markdown report names neither the machine nor its user', async () => {
    const env = {
      NODE_NAME: 'pool-a-3',
      USER: 'alice',
      HOME: '/home/alice',
      LD_LIBRARY_PATH: '/home/alice/lib:/data/alice',
      HF_TOKEN: 'secret',
    };
    const [gpu] = loadMachine('server-8gpu').gpus;
    const machine = {
      extends: 'docker-lost-gpus',
      host: { container: 'kubernetes' },
      env: { ...env, CUDA_VISIBLE_DEVICES: gpu.uuid },
    };
    const { stdout, status } = await doctor(machine, '--format', 'markdown');
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /container-lost-gpu[^]*replace the pod[^]*LD_LIBRARY_PATH=\/home\/user\/lib:\/data\/user/,
    );
    for (const secret of ['alice', 'pool-a-3', 'gpu-node-07', 'secret', gpu.uuid.slice(4, 12)])
      expect(stdout).not.toContain(secret);
  });
});

describeWithVulkan("a laptop with two vendors' GPUs", () => {
  test("shows that Vulkan's order is not CUDA's", () =>
    isReady('hybrid-laptop', 'vulkan', 'pass', /cuda:0 is Vulkan device 1/));
});
