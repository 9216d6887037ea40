import type { Problem } from '../problem';

/** Memory that ran out: on the GPU, on the host or in /dev/shm. */
export const MEMORY_PROBLEMS = {
  'gpu-oom': {
    title: 'GPU memory ran out',
    blame: 'capacity',
    meaning: 'The job asked for more memory than the GPU had left.',
    steps: ['use-less-gpu-memory', 'use-leaner-model', 'check-other-gpu-users'],
    searchText: ['CUDA out of memory', 'CUDA_ERROR_OUT_OF_MEMORY', 'RESOURCE_EXHAUSTED: Out of memory'],
  },
  'gpu-oom-fragmentation': {
    title: 'GPU memory ran out through fragmentation',
    blame: 'capacity',
    meaning:
      'The allocator held enough unused memory for the request, but in pieces that were each too small.',
    steps: ['use-expandable-segments', 'pad-inputs'],
    searchText: ['is reserved by PyTorch but unallocated'],
  },
  'gpu-oom-other-process': {
    title: 'GPU memory ran out because something else holds much of it',
    blame: 'capacity',
    meaning:
      "A large share of the GPU's memory was held outside this job's allocator: by another job, a " +
      'leftover process, or a second framework in the same program.',
    steps: ['show-gpu-users', 'pick-free-gpu', 'give-ranks-own-gpus'],
    searchText: ['CUDA out of memory', 'Free memory on device is less than desired GPU memory utilization'],
  },
  'shm-exhausted': {
    title: 'Shared memory (/dev/shm) ran out',
    blame: 'capacity',
    meaning:
      'Data loader workers and NCCL pass data through /dev/shm, which is only 64 MiB in a container by ' +
      'default.',
    steps: ['show-shm', 'enlarge-shm', 'use-fewer-loader-workers'],
    searchText: [
      'DataLoader worker is killed by signal: Bus error',
      'Error while creating shared memory segment',
    ],
  },
  'host-oom': {
    title: 'Host memory (RAM) ran out',
    blame: 'capacity',
    meaning:
      "The machine or the job's cgroup ran out of ordinary RAM, and the process was killed or refused " +
      'memory. GPU memory is not the cause.',
    steps: ['confirm-host-oom', 'give-more-ram', 'use-less-ram'],
    searchText: ['Out of memory: Killed process', 'Detected 1 oom_kill event', 'OOMKilled'],
  },
} satisfies Record<string, Problem>;
