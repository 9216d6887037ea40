// Makes a machine's memory small enough for the standard and deep levels, which touch nearly all of it.
const SMALL_BYTES = 8 * 2 ** 20;
/** What can still be allocated beside a job, so that a forced test does not exhaust the host's RAM. */
const BESIDE_JOB_BYTES = 64 * 2 ** 20;
/** More than a desktop holds. */
const JOB_BYTES = 4 * 2 ** 30;
const GRANULE_BYTES = 512;
const SIZES = ['memory', 'reservedMemory', 'usedMemory', 'contextMemory', 'unallocatableMemory', 'pageCache'];

const hasJob = ({ processes = [], usedMemory = 0 }) =>
  usedMemory > JOB_BYTES ||
  processes.some(({ type, memory }) => !['graphics', 'both'].includes(type) || memory > JOB_BYTES);

function freeBytesOf({ memory, reservedMemory = 0, usedMemory = 0, processes = [] }) {
  return processes.reduce((free, each) => free - (each.memory ?? 0), memory - reservedMemory - usedMemory);
}

/** Divides each size of a GPU, a MIG instance or a process, and of the processes on it. */
function divided(holder, divisor) {
  const smaller = (bytes) => Math.floor(bytes / divisor / GRANULE_BYTES) * GRANULE_BYTES;
  const sizes = SIZES.filter((key) => holder[key]).map((key) => [key, smaller(holder[key])]);
  const processes = holder.processes?.map((each) => divided(each, divisor));
  return { ...holder, ...Object.fromEntries(sizes), processes };
}

/** Whatever a job holds keeps its sizes, since the room that is left beside the job decides what a check says. */
function shrinkGpu(gpu) {
  const instances = gpu.mig ?? [];
  const smallest = Math.min(...[gpu, ...instances].map(({ memory }) => memory));
  const divisor = Math.max(1, smallest / SMALL_BYTES);
  const sharesWithJob = ({ gpuInstance }) =>
    instances.some((each) => each.gpuInstance === gpuInstance && hasJob(each));
  const mig = gpu.mig?.map((each) => (sharesWithJob(each) ? each : divided(each, divisor)));
  if (instances.some(hasJob)) return { ...gpu, mig };
  if (gpu.mig || !hasJob(gpu)) return { ...divided(gpu, divisor), mig };
  return { ...gpu, unallocatableMemory: Math.max(0, freeBytesOf(gpu) - BESIDE_JOB_BYTES) };
}

/** Takes a loaded machine. Each GPU's sizes keep their proportions, and it or its smallest MIG instance gets 8 MiB. */
const shrink = (machine) => ({ ...machine, gpus: machine.gpus.map(shrinkGpu) });

module.exports = { shrink };
