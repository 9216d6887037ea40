import type { Problem } from '../problem';

/** Faults of the card, its firmware, its links and its cooling. */
export const HARDWARE_PROBLEMS = {
  'ecc-uncorrectable': {
    title: 'GPU memory had an uncorrectable error',
    blame: 'hardware',
    meaning:
      "The GPU's memory lost data that error correction could not restore. A reset lets the GPU retire " +
      'the bad cells; errors that return mean a failing card.',
    steps: ['show-memory-errors', 'reset-gpu', 'test-standard', 'replace-if-errors-return'],
    searchText: ['CUDA error: uncorrectable ECC error encountered', 'Xid 48', 'Xid 94', 'Xid 95'],
  },
  'gpu-fell-off-bus': {
    title: 'The GPU has fallen off the bus',
    blame: 'hardware',
    meaning:
      'The driver can no longer reach the GPU over PCIe. The usual causes are the power supply, heat, a ' +
      'riser or slot, or the card itself.',
    steps: ['keep-jobs-away', 'collect-vendor-report', 'power-cycle', 'check-power-and-seating'],
    searchText: [
      'Xid 79 GPU has fallen off the bus',
      'Unable to determine the device handle for GPU',
      'GPU is lost',
    ],
  },
  'nvlink-error': {
    title: 'An NVLink failed',
    blame: 'hardware',
    meaning:
      'A link between GPUs, or to an NVSwitch, had an error that it could not recover from. The fault may ' +
      'lie at either end.',
    steps: ['show-nvlink-errors', 'reset-linked-gpus', 'inspect-nvlink'],
    searchText: ['uncorrectable NVLink error detected during the execution', 'Xid 74'],
  },
  'gsp-failure': {
    title: "The GPU's GSP firmware timed out or crashed",
    blame: 'driver',
    meaning:
      'The processor on the GPU that runs part of the driver stopped answering. The GPU is unusable until ' +
      'it is reset.',
    steps: ['reset-gpu', 'try-another-driver', 'disable-gsp'],
    searchText: ['Xid 119 Timeout waiting for RPC from GSP', 'Xid 120 GSP task exception'],
  },
  'gpu-hardware-fault': {
    title: 'The driver logged a fault of the GPU itself',
    blame: 'hardware',
    meaning: 'The driver reported a fault in the card, its firmware or its power, and not in a program.',
    steps: ['collect-vendor-report', 'reset-gpu', 'test-deep'],
    searchText: ['NVRM: Xid', 'RmInitAdapter failed'],
  },
  'reset-required': {
    title: 'The GPU needs a reset',
    blame: 'hardware',
    meaning:
      'After an earlier fault, the driver asks for a GPU reset or a reboot before the GPU is used again.',
    steps: ['read-kernel-log', 'reset-gpu'],
    searchText: ['GPU requires reset', 'GPU Reset Required'],
  },
  'memory-corruption': {
    title: 'Data changed in GPU memory or in a copy',
    blame: 'hardware',
    meaning:
      'What was read back differs from what was written. Jobs on this GPU can crash or give wrong answers ' +
      'without any error.',
    steps: ['keep-jobs-away', 'distrust-results', 'undo-overclock', 'collect-vendor-report'],
    searchText: [],
  },
  'wrong-result': {
    title: 'The GPU computed a wrong result',
    blame: 'hardware',
    meaning:
      'A kernel whose answer is known exactly gave another one. Jobs on this GPU can give wrong answers ' +
      'without any error.',
    steps: ['keep-jobs-away', 'distrust-results', 'undo-overclock', 'collect-vendor-report'],
    searchText: [],
  },
  'errors-growing': {
    title: 'The count of corrected errors rose during the test',
    blame: 'hardware',
    meaning:
      'The GPU corrected memory errors or repeated PCIe packets while it was tested. No data was lost, ' +
      'but a steady rate often comes before a failure.',
    steps: ['test-deep', 'reseat-for-replays', 'show-memory-errors'],
    searchText: ['Xid 92 High single-bit ECC error rate'],
  },
  throttled: {
    title: 'The GPU is slowed by heat or its power supply',
    blame: 'hardware',
    meaning:
      'The GPU has reduced its clocks to protect itself. Jobs still run, but slowly, and one slow GPU holds ' +
      'back a whole distributed job.',
    steps: ['show-slowdown', 'check-cooling-and-power'],
    searchText: ['HW Thermal Slowdown: Active', 'HW Power Brake Slowdown: Active'],
  },
  'power-limit-low': {
    title: "The power limit is set far under the card's default",
    blame: 'environment',
    meaning:
      'The GPU is sound, but lowers its clocks to stay within the limit. That may be intended, to save power or ' +
      'to spare a weak power supply. A rented GPU that is capped is slower than that model normally is.',
    steps: ['show-slowdown'],
    searchText: [],
  },
  'clocks-held-low': {
    title: "The clocks are held far under the card's rating",
    blame: 'environment',
    meaning:
      'An application clock, a locked clock or a power limit keeps the GPU slow. These settings outlast the job ' +
      'that made them.',
    steps: ['show-slowdown'],
    searchText: [],
  },
  'link-degraded': {
    title: 'A link to the GPU is slower than it should be',
    blame: 'hardware',
    meaning:
      'A PCIe link or NVLink runs below the width or speed that both of its ends support, so copies take ' +
      'longer.',
    steps: ['show-topology', 'reseat-link'],
    searchText: [],
  },
  'slow-device': {
    title: 'The GPU is slower than it should be',
    blame: 'hardware',
    meaning:
      'Its results are right, but it is much slower than its specification, or than other GPUs of its model on this node.',
    steps: ['show-slowdown', 'test-when-idle'],
    searchText: [],
  },
  'memory-wear': {
    title: 'The GPU has replaced some bad memory',
    blame: 'hardware',
    meaning:
      'The GPU takes bad rows or pages out of use by design, and a few are normal over its life. It ' +
      'matters once the spare rows run out, or when the count keeps rising.',
    steps: ['show-memory-errors'],
    searchText: ['Remapped Rows', 'Retired Pages'],
  },
} satisfies Record<string, Problem>;
