import type { Rule } from './rule';

export const CLUE_RULES: Rule[] = [
  {
    clue: 'forked',
    phrases: [
      'ForkProcess',
      'ForkPoolWorker',
      'popen_fork',
      'os.fork',
      'in DataLoader worker process',
      'multiprocessing/process.py',
      'multiprocessing/pool.py',
      'multiprocessing.pool.RemoteTraceback',
      'gunicorn/arbiter.py',
      'DataLoader worker (pid',
      'after fork',
      'forked',
    ],
    // The tokenizers library says so of any child process.
    unless: /just got forked/,
  },
  {
    clue: 'job-stopped',
    phrases: [
      'DUE TO TIME LIMIT',
      'DUE TO PREEMPTION',
      '*** CANCELLED AT',
      'KeyboardInterrupt',
      'forcefully exiting via',
      'kill -9',
      'Gracefully stopping',
    ],
  },
  { clue: 'world-size', phrases: ['nranks', 'world size'], after: /^["']?[ :=]+\d/ },
  { clue: 'module-loaded', phrases: ['NVRM: loading NVIDIA UNIX'] },
  { clue: 'nvidia-smi-answered', phrases: ['Attached GPUs'], after: /^ +: [1-9]/ },
  { clue: 'nvidia-smi-query', phrases: ['NVSMI LOG', 'nvidia_smi_log'], before: /(?:==|<)$/ },
  { clue: 'report-date', phrases: ['Date'], before: /^$/, after: /^: .*\d\d:\d\d/ },
  { clue: 'failed-rank', phrases: ['failed (exitcode'], after: /local_rank: \d/ },
  { clue: 'failed-rank', phrases: ['terminated with the following error'], before: /Process \d+ $/ },
  { clue: 'failed-rank', phrases: ['Root Cause (first observed failure)'] },
  { clue: 'failed-replica', phrases: ['in replica'], before: /Caught \w+ $/, after: /^ \d+ on device \d/ },
  { clue: 'architecture', phrases: ['compute capability'], after: /^:? \d+\.\d\b/ },
  // NVIDIA's images quote error 803 or 804 as they fall back on a mode that works.
  { clue: 'compat-banner', phrases: ['Minor Version Compatibility mode ENABLED'] },
  { clue: 'gpu-found', phrases: ['library=cuda'], before: /inference compute/ },
  { clue: 'spawned', phrases: ['SpawnProcess', 'SpawnPoolWorker', 'multiprocessing/spawn.py'] },
  { clue: 'batch-search', phrases: ['AutoBatch: Using batch-size'] },
  // Not PyTorch's advice to set it.
  {
    clue: 'blocking-launches',
    phrases: ['CUDA_LAUNCH_BLOCKING'],
    before: /^[\s+$]*(?:export |env:? |declare -x )?(?:\w+=\S* )*$/,
    after: /^ ?[=:] ?"?1"?(?:\s|$)/,
  },
  {
    clue: 'cuda-graphs',
    phrases: [
      'cudaGraphLaunch',
      'cuGraphLaunch',
      'graph.replay',
      'torch/cuda/graphs.py',
      'Capturing CUDA graph',
      'Capturing CUDA graphs',
      'Graph capturing finished',
    ],
  },
  { clue: 'mps', phrases: ['CUDA_MPS_PIPE_DIRECTORY', 'nvidia-cuda-mps', 'MPS server', 'MPS client'] },
  { clue: 'nccl', phrases: ['NCCL'] },
  {
    clue: 'long-input',
    phrases: [
      'sequence length is longer than the specified maximum sequence length',
      "will exceed the model's predefined maximum length",
    ],
  },
];
