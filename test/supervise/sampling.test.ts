// Samples real processes, at times that the test makes up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ramLeftBytes } from '../../lib/host/process-usage';
import { UsageRecord } from '../../lib/supervise/usage/watch';
import { scratchFolder } from '../support/scratch';

const MINUTE = 60_000;
const recordOf = (pid, onWarning, endsAtMs = Infinity) =>
  new UsageRecord({ pid, devices: [], endsAtMs, onWarning });

test("a child that leaks descriptors is warned of once, against its own limit, unless the job's time ends first", async () => {
  const leak =
    'ulimit -Sn 300; echo; while read; do exec {a}</dev/null {b}</dev/null {c}</dev/null; echo; done';
  const job = spawn('bash', ['-c', `(${leak}); exit 1`]);
  const [warned, unwarned] = [jest.fn(), jest.fn()];
  const records = [recordOf(job.pid, warned), recordOf(job.pid, unwarned, Date.now())];
  for (let step = 0; step < 90; step++) {
    await once(job.stdout, 'data');
    for (const record of records) record.sampleProcesses(step * 2 * MINUTE);
    job.stdin.write('\n');
  }
  job.stdin.end();
  await once(job, 'exit');
  records[0].sampleProcesses(180 * MINUTE);

  expect(warned.mock.calls).toEqual([
    [expect.stringMatching(/process \d+ gains 90 descriptors an hour.* limit of 300 /)],
  ]);
  expect(unwarned).not.toHaveBeenCalled();
  expect(records[0].accounts()[0]).toMatchObject({ resource: 'descriptors', pattern: 'leaked', limit: 300 });
});

test.each([
  ["the job's", 7, 1],
  ["a neighbour's", 8, 0],
])('growth in %s GPU memory', (_whose, pid, warnings) => {
  const onWarning = jest.fn();
  const record = recordOf(7, onWarning);
  for (let step = 1; step < 100; step++) {
    const use = {
      memory: { freeBytes: (100 - step) * 2 ** 28 },
      computeProcesses: [{ pid, usedBytes: step * 2 ** 28 }],
    };
    record.sampleGpu(step * MINUTE, { id: 'GPU-1', cudaIndex: 0 }, use);
  }
  expect(onWarning).toHaveBeenCalledTimes(warnings);
});

test.each([
  ['the machine', {}, 5 * 1024],
  [
    'an outer cgroup v2, whose page cache can be dropped',
    {
      'proc/self/cgroup': '0::/job/step\n',
      'sys/fs/cgroup/job/step/memory.max': 'max\n',
      'sys/fs/cgroup/job/memory.max': '1000\n',
      'sys/fs/cgroup/job/memory.stat': 'anon_thp 1\nanon 300\nfile 600\nshmem 50\n',
    },
    650,
  ],
  [
    "a container's cgroup v1",
    {
      'proc/self/cgroup': '4:memory:/docker/abc\n',
      'sys/fs/cgroup/memory/memory.limit_in_bytes': '1000\n',
      'sys/fs/cgroup/memory/memory.stat': 'rss 1\ntotal_rss 300\n',
    },
    700,
  ],
])('the RAM that is left in %s', (_where, files, bytes) => {
  expect(
    ramLeftBytes(scratchFolder({ 'proc/meminfo': 'MemAvailable: 4 kB\nSwapFree: 1 kB\n', ...files })),
  ).toBe(bytes);
});
