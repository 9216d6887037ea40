import { JobWatch } from '../../lib/collect/job-watch';
import { arrivedJob } from '../../lib/inventory/arrivals';
import { GiB, MiB } from '../../lib/model/units';
import { machineWith } from '../support/host-facts';

const { gpus: [gpu], facts: { host } } = machineWith({}); // prettier-ignore
const process = (pid) => ({ pid, usedBytes: 500 * MiB });

test.each([
  ['our own worker', [7], 1, true, true, false],
  ['our own worker under the pid of the host', [9001], 1, true, true, false],
  ['a job beside our worker', [7, 8], 1, true, true, true],
  ['a job beside our worker, both under the pids of the host', [9001, 9002], 1, true, true, true],
  ['a job before we have a context', [8], 1, false, false, true],
  ['the memory of our own test', [7], 70, true, true, false],
  ['2 GiB more in use between tests', [], 2, true, false, false],
  ['more than that', [], 2.1, true, false, true],
])('%s', (_name, pids, grownGiB, hasContext, testing, arrived) => {
  const memory = { ...gpu.nvmlDevice.memory, usedBytes: gpu.occupancy.usedBytes + grownGiB * GiB };
  const device = { ...gpu.nvmlDevice, memory, computeProcesses: pids.map(process) };
  expect(
    arrivedJob(gpu, device, host, { ids: [7], contexts: Number(hasContext), hasVulkan: false, testing }) !==
      null,
  ).toBe(arrived);
});

const [vulkan, cuda, job] = [[9000, 20], [9001, 9000], [9002, 500]].map(([pid, size]) => ({ pid, usedBytes: size * MiB })); // prettier-ignore
const inSandbox = { pid: 1, usedBytes: 9 * GiB };

test.each([
  ['our Vulkan worker', [vulkan], 0, false],
  ['our Vulkan and CUDA workers', [vulkan, cuda], 1, false],
  ['a job beside them', [vulkan, cuda, job], 1, true],
  ['a job that is too large to be our Vulkan worker', [cuda, job], 1, true],
  ['two workers under gVisor', [inSandbox, { ...inSandbox }], 1, false],
  ['a job beside them under gVisor', [inSandbox, { ...inSandbox }, { ...inSandbox }], 1, true],
  ['the workers of two instances that share a memory', [cuda, job], 2, false],
])('under ids that are not ours: %s', (_name, computeProcesses, contexts, arrived) => {
  const own = { ids: [7], contexts, hasVulkan: true, testing: true };
  expect(arrivedJob(gpu, { ...gpu.nvmlDevice, computeProcesses }, host, own) !== null).toBe(arrived);
});

test.each([
  [1, false],
  [0, true],
])('under WDDM with %d contexts of ours, memory that stays in use is a job: %s', (contexts, arrived) => {
  const memory = { ...gpu.nvmlDevice.memory, usedBytes: 20 * GiB };
  const own = { ids: [7], contexts, hasVulkan: false, testing: false };
  expect(arrivedJob({ ...gpu, wddm: true }, { ...gpu.nvmlDevice, memory }, host, own) !== null).toBe(arrived);
});

test.each([
  ['once', [[job], []], undefined],
  ['twice', [[job], [job]], { [gpu.id]: { holders: [job] } }],
])('a process that NVML lists %s', async (_name, lists, arrivedJobs) => {
  const { facts } = machineWith({});
  const unread = [...lists];
  const nvml = { readUse: async () => ({ ...gpu.nvmlDevice, computeProcesses: unread.shift() }) };
  await new JobWatch({ facts, settings: {}, workers: [], cudaWorkers: [] }, nvml, [gpu]).lookBetweenTests(
    gpu,
  );
  expect(facts.arrivedJobs).toEqual(arrivedJobs);
});
