import { ANY_CONTAINER, WINDOWS_DRIVER } from '../../advice/situation';
import type { StepTable } from '../../advice/step';

/** Steps for GPUs that are shared: between processes, or through MIG, MPS or vGPU. */
export const SHARING_STEPS = {
  'show-gpu-users': [{ text: 'see which processes are using the GPU', command: 'nvidia-smi' }],
  'wait-for-gpu': [{ text: 'wait for those processes, or choose another GPU' }],
  'allow-gpu-sharing': [
    {
      text: 'to let processes share the GPU, change its compute mode',
      command: 'sudo nvidia-smi -i {{gpu}} --compute-mode=DEFAULT',
      onHost: true,
    },
    {
      text: 'to let processes share the GPU, change its compute mode from an elevated PowerShell',
      command: 'nvidia-smi -i {{gpu}} --compute-mode=DEFAULT',
      when: { os: WINDOWS_DRIVER },
    },
  ],
  'show-mig-profiles': [
    {
      text: 'see the MIG profiles that the GPU offers',
      command: 'sudo nvidia-smi mig -i {{gpu}} -lgip',
      onHost: true,
    },
  ],
  'create-mig-instance': [
    {
      text: 'create an instance of one of them',
      command: 'sudo nvidia-smi mig -i {{gpu}} -cgi PROFILE -C',
      onHost: true,
    },
  ],
  'turn-mig-off': [
    {
      isAlternative: true,
      text: 'turn MIG off',
      command: 'sudo nvidia-smi -i {{gpu}} -mig 0',
      harm: 'can reset the GPU',
      onHost: true,
    },
  ],
  'use-linux-for-mig': [
    { text: 'use Linux for MIG, which Windows does not support', when: { os: WINDOWS_DRIVER } },
  ],
  'check-mps-folder': [
    { text: 'check that CUDA_MPS_PIPE_DIRECTORY names the folder of the running MPS daemon' },
  ],
  'wait-for-mps-clients': [{ text: "wait for the MPS server's clients to end, or use another machine" }],
  'start-without-mps': [
    {
      isAlternative: true,
      text: 'if you may share the GPU with that job, keep CUDA away from MPS',
      command: 'export CUDA_MPS_PIPE_DIRECTORY=/nonexistent',
      when: { os: ['linux'] },
    },
  ],
  'ask-mps-daemon': [
    {
      text: 'ask the daemon for its servers',
      command: 'echo get_server_list | nvidia-cuda-mps-control',
      when: { os: ['linux'] },
    },
  ],
  'read-mps-logs': [
    {
      text: "read the daemon's logs in /var/log/nvidia-mps, and run fewer clients at once",
      when: { os: ['linux'] },
    },
  ],
  'show-licence': [
    { text: 'see the state of the licence under "vGPU Software Licensed Product"', command: 'nvidia-smi -q' },
  ],
  'check-licence-service': [
    {
      text: 'check the client token in /etc/nvidia/ClientConfigToken, and the licence service',
      command: 'systemctl status nvidia-gridd',
      onHost: true,
    },
    {
      text: 'check the client token, and that the NVIDIA Display Container LS service is running',
      when: { os: WINDOWS_DRIVER },
    },
  ],

  'give-container-mig-instance': [
    {
      text: 'if the host has MIG instances, give the container one of them, and not their parent GPU',
      when: { container: ANY_CONTAINER },
    },
  ],
  'find-faulting-mps-client': [
    {
      text: "see which client faulted in the MPS server's log, which is /var/log/nvidia-mps/server.log by default",
      when: { os: ['linux'] },
    },
  ],
} as const satisfies StepTable;
