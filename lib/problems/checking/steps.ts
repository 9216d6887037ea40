import { LINUX_OR_WSL } from '../../advice/situation';
import type { StepTable } from '../../advice/step';

/** Steps about gpu-doctor itself and its tests. */
export const CHECKING_STEPS = {
  'use-another-machine': [{ text: 'use a machine that meets the requirement, or lower the requirement' }],
  'raise-step-timeout': [{ text: 'if the machine is only slow to start, raise `--step-timeout`' }],
  'build-addon': [
    { text: 'in a clone, build the addon', command: 'npm run build', when: { os: LINUX_OR_WSL } },
  ],
  'reinstall-addon': [
    { text: 'otherwise install the package again, without `--ignore-scripts`', when: { os: LINUX_OR_WSL } },
    {
      text: "install a release's tarball, since the addon cannot be built from a clone on Windows",
      when: { os: ['windows'] },
    },
  ],
  'use-supported-platform': [
    {
      text: 'run the check on the machine that has the GPUs, under one of the systems that the README lists',
    },
  ],
  'run-check-again': [{ text: 'run the check again, with a longer `--timeout` if that ran out' }],
  'test-when-idle': [{ text: 'test again when nothing else is using the GPU' }],
  'force-test': [
    {
      text: 'to test it beside the running job, add `--force`',
      harm: 'can slow that job or take its memory',
    },
  ],
  'check-machine': [
    { text: 'check the machine, from the same shell or container as the job', command: 'gpu-doctor' },
  ],
  'test-standard': [{ text: "test the GPU's memory and SMs", command: 'gpu-doctor --level standard' }],
  'test-deep': [{ text: 'test the GPU under load', command: 'gpu-doctor --level deep' }],
  'show-process-limits': [
    {
      text: 'see the limits on open files and processes',
      command: 'ulimit -n -u',
      when: { os: LINUX_OR_WSL },
    },
  ],
  'raise-process-limits': [
    { text: 'raise the limit that was reached, or end processes that you no longer need' },
  ],
  'leave-gpu-out': [{ text: 'leave this GPU out with `--device`, or use a Maxwell or newer GPU' }],
  'choose-python': [{ text: 'give `--python` the interpreter that the job uses, or `none`' }],
  'force-if-idle': [{ text: 'if you know that the GPU is idle, add `--force`' }],
  'name-listed-gpu': [
    {
      text: 'name one of the GPUs above. Visible GPUs are numbered from 0, whatever CUDA_VISIBLE_DEVICES lists',
    },
  ],
  'use-newer-gpu': [{ text: 'use a newer GPU' }],
  'use-larger-gpu': [{ text: 'use a larger GPU, or ask for less' }],
  'free-gpu-memory': [{ text: 'wait for that memory to be freed, choose another GPU, or ask for less' }],
  'act-if-it-returns': [{ text: 'do nothing about it unless it comes back' }],
} as const satisfies StepTable;
