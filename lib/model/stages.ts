// The stages of a check, in order. What is collected and what is skipped both follow from this table.
import type { MeasurementName } from './facts/facts';
import type { Level } from './options';

/** The lines of the terminal report. `gpus` stands for each GPU's own line. */
export type Subject = 'driver' | 'gpus' | 'links' | 'health' | 'host' | 'programs' | 'rendering' | 'needs';

export type CollectorName = 'peers' | 'fenceCycles' | 'load';

interface StageRow<Id extends string, Measurement extends MeasurementName> {
  id: Id;
  /** The line of the terminal report that its result counts towards. */
  subject: Subject;
  /** What it looks at, in a few words that follow "Not read" or "Not tested" in that report. */
  topic: string;
  /** The lowest level that runs it. */
  level: Level;
  /** What it shows when it passes, in one line, for `list` and the reference page. */
  description: string;
  /** What the progress line says while it runs. */
  activity?: string;
  /**
   * The CUDA measurement that it judges. Each GPU is measured in the order of this table: up to the quick level in
   * the worker that all GPUs share, and from the standard level in a worker of its own.
   */
  measures?: Measurement;
  /** What uses the GPUs for it through workers of its own, once the measurements above are done. */
  collector?: CollectorName;
  /** A GPU that fails this stage is left out of every later stage that has `measures` or `collector`. */
  stopsProbes?: true;
  /** Earlier stages that must run first. It is skipped where one of them failed or gave no answer. */
  needs?: readonly NoInfer<Id>[];
  /** Earlier stages whose fault it would meet again, so that it is skipped where one failed. They need not run. */
  after?: readonly NoInfer<Id>[];
  /** Why it is not run on Windows. */
  notOnWindows?: string;
}

/** Infers the ids from the rows, so that a misspelt id does not compile. */
function declareStages<Id extends string, Measurement extends MeasurementName>(
  rows: readonly StageRow<Id, Measurement>[],
): readonly StageRow<Id, Measurement>[] {
  return rows;
}

/** Findings of one severity keep this order, so causes stand before what follows from them. */
export const STAGES = declareStages([
  {
    id: 'init',
    subject: 'driver',
    topic: "CUDA's start",
    level: 'passive',
    description: 'libcuda.so.1 or nvcuda.dll loads, CUDA starts and it sees a GPU',
  },
  {
    id: 'nvml',
    subject: 'driver',
    topic: 'NVML',
    level: 'passive',
    description: "NVML, nvidia-smi's library, answers without hanging or crashing",
    after: ['init'],
  },
  {
    id: 'lost-gpus',
    subject: 'health',
    topic: 'whether every GPU answers',
    level: 'passive',
    description: 'Every GPU that the machine has still answers',
  },
  {
    id: 'devices',
    subject: 'host',
    topic: 'the choice of GPUs',
    level: 'passive',
    description: 'Every GPU that --device names exists and is visible',
    needs: ['init'],
    after: ['lost-gpus'],
  },
  {
    id: 'occupancy',
    subject: 'gpus',
    topic: 'who uses the GPU',
    level: 'passive',
    description: 'The GPU can take one more process, and no running job would be harmed',
    after: ['init'],
  },
  {
    id: 'ecc',
    subject: 'health',
    topic: 'ECC errors',
    level: 'passive',
    description:
      'No uncorrected ECC error since the driver was loaded, and no failed or pending repair of memory',
  },
  {
    id: 'recovery',
    subject: 'health',
    topic: 'reset requests',
    level: 'passive',
    description: 'The driver asks for no reset or reboot, and the GPU reports its clocks and power',
  },
  {
    id: 'xids',
    subject: 'health',
    topic: 'the kernel log',
    notOnWindows: "Windows keeps the driver's errors in its Event Viewer, which is not read",
    level: 'passive',
    description: 'The kernel log holds no recent or recurring Xid that blames a GPU or an NVSwitch',
  },
  {
    id: 'throttling',
    subject: 'health',
    topic: 'slowdowns',
    level: 'passive',
    description: 'Heat or the power supply is not holding the clocks down',
  },
  {
    id: 'limits',
    subject: 'health',
    topic: 'power limits',
    level: 'passive',
    description: "The power limit and the clocks are not set far below the card's defaults",
  },
  {
    id: 'pcie',
    subject: 'health',
    topic: 'the PCIe link',
    level: 'passive',
    description: 'The PCIe link has not lost most of its lanes, under a job or with a full replay counter',
  },
  {
    id: 'fabric',
    subject: 'health',
    topic: 'NVLink',
    level: 'passive',
    description:
      'The GPU has joined a healthy NVLink fabric, and has all the links up that its board gives it',
    needs: ['init'],
  },
  {
    id: 'mig',
    subject: 'health',
    topic: 'MIG mode',
    level: 'passive',
    description: 'A GPU in MIG mode has an instance that CUDA can use',
    needs: ['init'],
  },
  {
    id: 'licence',
    subject: 'health',
    topic: 'the vGPU licence',
    level: 'passive',
    description: 'A virtual GPU has obtained its licence',
    after: ['init'],
  },
  {
    id: 'processes',
    subject: 'health',
    topic: 'other processes',
    level: 'passive',
    description: 'Who else is using the GPU',
  },
  {
    id: 'visible-devices',
    subject: 'host',
    topic: 'CUDA_VISIBLE_DEVICES',
    level: 'passive',
    description: 'CUDA accepts every entry of CUDA_VISIBLE_DEVICES',
    needs: ['init'],
    after: ['lost-gpus'],
  },
  {
    id: 'driver-versions',
    subject: 'driver',
    topic: "the driver's versions",
    notOnWindows: 'Windows installs all parts of the driver together',
    level: 'passive',
    description: "The driver's libraries fit its kernel module",
    needs: ['init'],
  },
  {
    id: 'libcuda',
    subject: 'driver',
    topic: 'libcuda.so',
    notOnWindows: "the driver's library has only one name on Windows",
    level: 'passive',
    description: 'libcuda.so, which PhysX, Numba and Warp open, is the same driver as libcuda.so.1',
    needs: ['init'],
  },
  {
    id: 'shm',
    subject: 'host',
    topic: '/dev/shm',
    notOnWindows: 'Windows has no /dev/shm',
    level: 'passive',
    description: "A container's /dev/shm is larger than the engine's default",
    needs: ['init'],
  },
  {
    id: 'rdma',
    subject: 'host',
    topic: 'RDMA ports',
    notOnWindows: 'Windows has no such limit on locked memory',
    level: 'passive',
    description: 'The limit on locked memory lets a job use the active InfiniBand and RoCE ports',
    needs: ['init'],
  },
  {
    id: 'python',
    subject: 'programs',
    topic: 'Python packages',
    level: 'passive',
    description: "The Python environment's GPU packages fit each other, this driver and these GPUs",
    needs: ['init'],
  },
  {
    id: 'programs',
    subject: 'programs',
    topic: "the program's binaries",
    level: 'passive',
    description:
      "The program's binaries find their libraries, and hold code that this driver and these GPUs can run",
    needs: ['init'],
  },
  {
    id: 'torch',
    subject: 'programs',
    topic: 'running torch',
    level: 'quick',
    description:
      'torch computes a mean on the GPU; run with --try-programs or --python, or when its build is in doubt',
    needs: ['init'],
  },
  {
    id: 'vulkan',
    subject: 'rendering',
    topic: "Vulkan's devices",
    level: 'passive',
    description: 'Which Vulkan device each CUDA device is: the two number them differently',
    needs: ['init'],
  },
  {
    id: 'context',
    subject: 'gpus',
    topic: 'CUDA contexts',
    level: 'quick',
    description: 'A CUDA context opens on the GPU',
    needs: ['init', 'occupancy'],
    after: ['licence'],
  },
  {
    id: 'allocation',
    subject: 'gpus',
    topic: 'a small copy',
    level: 'quick',
    description: 'Random data survives a trip from pinned memory to the GPU and back',
    measures: 'allocation',
    stopsProbes: true,
    needs: ['context'],
  },
  {
    id: 'kernels',
    subject: 'gpus',
    topic: 'simple kernels',
    level: 'quick',
    description: 'The mean of [1, 2, 3] and the sum of a large random vector are exactly right',
    measures: 'reduction',
    stopsProbes: true,
    needs: ['allocation'],
  },
  {
    id: 'gather',
    subject: 'gpus',
    topic: 'indexed reads',
    level: 'quick',
    description: 'A bounds-checked gather reads the right entries and reports planted bad indices',
    measures: 'gather',
    stopsProbes: true,
    needs: ['allocation'],
  },
  {
    id: 'events',
    subject: 'gpus',
    topic: 'CUDA events',
    level: 'quick',
    description: 'CUDA events can be created, recorded and waited on, as many as --fences asks for',
    measures: 'events',
    needs: ['context'],
  },
  {
    id: 'fences',
    subject: 'rendering',
    topic: 'Vulkan fences',
    level: 'quick',
    description: "The GPU's Vulkan device has room for the job's fences",
    needs: ['init', 'occupancy', 'vulkan'],
  },
  {
    id: 'draw',
    subject: 'rendering',
    topic: 'drawing with Vulkan',
    level: 'quick',
    description: 'Vulkan draws a picture on the GPU, and every pixel is right; run where something renders',
    needs: ['init', 'occupancy', 'vulkan'],
    after: ['context', 'allocation', 'kernels', 'fences'],
  },
  {
    id: 'interop',
    subject: 'rendering',
    topic: 'sharing between Vulkan and CUDA',
    notOnWindows: 'memory is shared through other handles on Windows',
    level: 'quick',
    description: "A CUDA kernel reads that picture from Vulkan's memory; run where something renders",
    needs: ['init', 'occupancy', 'draw'],
    after: ['context', 'allocation', 'kernels', 'fences'],
  },
  {
    id: 'egl',
    subject: 'rendering',
    topic: 'drawing with EGL',
    notOnWindows: "NVIDIA's EGL driver exists only on Linux",
    level: 'quick',
    description:
      'Headless OpenGL draws the picture on the GPU, and not on the CPU; run where something renders',
    needs: ['init', 'occupancy'],
    after: ['context', 'allocation', 'kernels'],
  },
  {
    id: 'memory',
    subject: 'gpus',
    topic: 'GPU memory',
    level: 'standard',
    description:
      'Own-address, moving-inversion and random patterns read back correctly from 90% of free memory',
    activity: 'testing memory',
    measures: 'memory',
    stopsProbes: true,
    needs: ['kernels'],
  },
  {
    id: 'sms',
    subject: 'gpus',
    topic: 'every SM',
    level: 'standard',
    description:
      "Every SM's integer, FP32, FP64, shared-memory and shuffle results match the host's bit for bit",
    activity: 'testing every SM',
    measures: 'sms',
    stopsProbes: true,
    needs: ['kernels'],
  },
  {
    id: 'tensor',
    subject: 'gpus',
    topic: 'tensor cores',
    level: 'standard',
    description: "Every SM's FP16 and BF16 tensor-core products are exact",
    activity: 'testing tensor cores',
    measures: 'tensor',
    stopsProbes: true,
    needs: ['kernels'],
  },
  {
    id: 'memory-speed',
    subject: 'gpus',
    topic: 'memory speed',
    level: 'standard',
    description:
      "A verified copy within the GPU keeps up with the published figure or the card's bus, and with other GPUs of its model",
    activity: 'timing memory',
    measures: 'deviceCopy',
    stopsProbes: true,
    needs: ['kernels'],
  },
  {
    id: 'host-link',
    subject: 'gpus',
    topic: 'the link to the host',
    level: 'standard',
    description:
      'Verified copies to and from the host keep up with the PCIe link and with other GPUs of its model',
    activity: 'timing the link to the host',
    measures: 'hostCopy',
    stopsProbes: true,
    needs: ['kernels'],
  },
  {
    id: 'peers',
    subject: 'links',
    topic: 'copies between GPUs',
    level: 'standard',
    description:
      "Direct copies and a kernel's loads and stores between GPUs arrive whole, and no NVLink pair is slow",
    collector: 'peers',
    needs: ['init', 'kernels'],
  },
  {
    id: 'leaks',
    subject: 'gpus',
    topic: 'driver leaks',
    notOnWindows: 'what counts as a leak is known only for Linux',
    level: 'standard',
    description: 'Cycles of fences and CUDA events leave no descriptors or memory behind',
    activity: 'cycling events',
    measures: 'eventCycles',
    collector: 'fenceCycles',
    needs: ['kernels'],
  },
  {
    id: 'load',
    subject: 'gpus',
    topic: 'full load',
    level: 'deep',
    description: 'Memory and arithmetic stay exact under full load, without slowing down',
    collector: 'load',
    needs: ['kernels'],
  },
  {
    id: 'counters',
    subject: 'health',
    topic: 'error counters',
    level: 'standard',
    description: 'No ECC errors, PCIe replays, NVLink errors or Xids were counted while the GPU was tested',
    needs: ['kernels'],
    after: ['gather'],
  },
  {
    id: 'min-gpus',
    subject: 'needs',
    topic: '--min-gpus',
    level: 'passive',
    description: 'There are as many GPUs as --min-gpus asks for',
    needs: ['init'],
  },
  {
    id: 'min-memory',
    subject: 'needs',
    topic: '--min-memory',
    level: 'passive',
    description: 'The GPU has the free memory that --min-memory asks for',
    measures: 'reserve',
    needs: ['init', 'occupancy', 'context'],
    after: ['events'],
  },
  {
    id: 'min-cuda',
    subject: 'needs',
    topic: '--min-cuda',
    level: 'passive',
    description: 'The driver supports the CUDA version that --min-cuda asks for',
    needs: ['init'],
  },
  {
    id: 'min-capability',
    subject: 'needs',
    topic: '--min-capability',
    level: 'passive',
    description: 'The GPU has the compute capability that --min-capability asks for',
    needs: ['init'],
  },
  {
    id: 'min-shm',
    subject: 'needs',
    topic: '--min-shm',
    notOnWindows: 'Windows has no /dev/shm',
    level: 'passive',
    description: '/dev/shm has the free space that --min-shm asks for',
  },
]);

export type Stage = (typeof STAGES)[number];

/** The id of a stage and of the check that judges it. */
export type CheckId = Stage['id'];

/** The measurements that some stage names. */
export type StageMeasurement = NonNullable<Stage['measures']>;

/** The earlier stages whose failure on a GPU keeps this stage from running on it. */
export function blockersOf(stage: Stage): CheckId[] {
  const usesGpu = stage.measures !== undefined || stage.collector !== undefined;
  const earlier = usesGpu ? STAGES.slice(0, STAGES.indexOf(stage)) : [];
  return [
    ...(stage.needs ?? []),
    ...(stage.after ?? []),
    ...earlier.filter(({ stopsProbes }) => stopsProbes).map(({ id }) => id),
  ];
}
