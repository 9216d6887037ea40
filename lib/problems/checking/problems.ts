import type { Problem } from '../problem';

/** Outcomes that belong to a live check: unmet needs, and tests that could not finish. */
export const CHECKING_PROBLEMS = {
  'requirement-unmet': {
    title: 'The machine does not have what the job needs',
    blame: 'capacity',
    meaning:
      'A requirement that was given, such as a number of GPUs or an amount of free memory, is not met.',
    steps: ['use-another-machine'],
    searchText: [],
  },
  'probe-hung': {
    title: 'A call into the driver did not return',
    blame: 'driver',
    meaning: 'The driver did not answer within the limit for one step. A job would hang in the same place.',
    steps: ['read-kernel-log', 'raise-step-timeout', 'reset-gpu'],
    searchText: [],
  },
  'probe-crashed': {
    title: 'The driver crashed the process that called it',
    blame: 'driver',
    meaning:
      "A test process died inside a driver call. The driver's files may be damaged or of mixed versions, " +
      'or a preloaded library may interfere.',
    steps: ['look-for-foreign-libraries', 'read-kernel-log', 'reinstall-driver'],
    searchText: [],
  },
  'resource-leak': {
    title: 'The driver leaks file descriptors or memory',
    blame: 'driver',
    meaning:
      'The number of open files or the memory in use kept growing while the same objects were created and destroyed. A long job ' +
      'would run out of them.',
    steps: ['try-another-driver', 'restart-leaking-programs'],
    searchText: [],
  },
  'addon-unavailable': {
    title: "gpu-doctor's native addon could not be loaded",
    blame: 'environment',
    meaning:
      'The probes live in a native addon, which is missing or was built for another system. Nothing is ' +
      'known about the GPUs; `explain` and `compare` still work.',
    steps: ['build-addon', 'reinstall-addon'],
    searchText: [],
  },
  'resource-limit': {
    title: 'A limit on open files or processes kept the probes from starting',
    blame: 'environment',
    meaning:
      'The probes run in a few worker processes, and the system refused to start one. Nothing is known ' +
      'about the GPUs. A GPU program needs more files and threads than the probes do.',
    steps: ['show-process-limits', 'raise-process-limits'],
    searchText: ['spawn EMFILE', 'spawn EAGAIN'],
  },
  'unsupported-platform': {
    title: 'Live checks do not run on this platform',
    blame: 'environment',
    meaning:
      'The probes need 64-bit Linux with glibc, which includes WSL2, or Windows on x64. `explain` and `compare` work everywhere.',
    steps: ['use-supported-platform'],
    searchText: [],
  },
  'check-incomplete': {
    title: 'The check did not finish',
    blame: 'undetermined',
    meaning:
      'Time ran out or the check was interrupted. The checks that did not run are not counted as passed.',
    steps: ['run-check-again'],
    searchText: [],
  },
  'not-covered': {
    title: 'Part of a test could not be run',
    blame: 'undetermined',
    meaning: 'The result holds only for the part that ran. The evidence says what was left out.',
    steps: ['test-when-idle'],
    searchText: [],
  },
} satisfies Record<string, Problem>;
