import type { Problem } from '../problem';

/** GPUs that are absent, hidden, forbidden or taken. */
export const DEVICE_PROBLEMS = {
  'no-gpu-hardware': {
    title: 'This machine has no NVIDIA GPU',
    blame: 'environment',
    meaning: 'No NVIDIA GPU is on the PCI bus. In a virtual machine or cloud instance, none was attached.',
    steps: ['list-pci-gpus', 'use-gpu-machine', 'check-card-seating'],
    searchText: ['No devices were found'],
  },
  'gpu-claimed-by-other-driver': {
    title: 'Another kernel driver holds the GPU',
    blame: 'driver',
    meaning:
      'The GPU is bound to nouveau, or to vfio-pci for a virtual machine, so the NVIDIA driver cannot use ' +
      'it.',
    steps: ['list-pci-gpus', 'release-from-other-driver', 'rebuild-initramfs', 'reboot'],
    searchText: ['The NVIDIA probe routine was not called for 1 device(s)'],
  },
  'no-device': {
    title: 'CUDA sees no GPU',
    blame: 'environment',
    meaning:
      'The process cannot see any GPU. The GPUs are hidden by CUDA_VISIBLE_DEVICES, the container or job ' +
      'was given none, or the driver found none.',
    steps: ['check-machine', 'check-visible-devices', 'ask-scheduler-for-gpu', 'give-container-gpus'],
    searchText: ['no CUDA-capable device is detected', 'No CUDA GPUs are available', 'CUDA_ERROR_NO_DEVICE'],
  },
  'devices-hidden': {
    title: 'CUDA_VISIBLE_DEVICES hides GPUs',
    blame: 'environment',
    meaning:
      'CUDA reads CUDA_VISIBLE_DEVICES up to its first invalid entry and silently drops the rest. An ' +
      'empty value, or a word such as "all", hides every GPU.',
    steps: ['show-all-gpus', 'list-visible-gpus'],
    searchText: ['No CUDA GPUs are available'],
  },
  'device-permission': {
    title: 'This user may not open the NVIDIA device files',
    blame: 'environment',
    meaning:
      'The files /dev/nvidia* exist, but their mode, their group or a device cgroup keeps this process out.',
    steps: [
      'show-device-files',
      'join-device-group',
      'run-as-administrator',
      'ask-scheduler-for-gpu',
      'give-container-gpus',
    ],
    searchText: ['Failed to initialize NVML: Insufficient Permissions'],
  },
  'invalid-device-ordinal': {
    title: 'The program asked for a GPU index that it cannot see',
    blame: 'code',
    meaning:
      'Visible GPUs are always numbered from 0, whatever CUDA_VISIBLE_DEVICES lists. The program used a ' +
      'higher index, often because it starts more ranks than there are GPUs.',
    steps: ['count-visible-gpus', 'number-gpus-from-zero', 'one-rank-for-each-gpu'],
    searchText: ['CUDA error: invalid device ordinal', 'CUDA_ERROR_INVALID_DEVICE'],
  },
  'device-busy': {
    title: 'The GPU is busy or unavailable',
    blame: 'capacity',
    meaning:
      'The GPU accepts no further process: it is in exclusive mode and held by another, or it is full. If ' +
      'nobody holds it, it may be waiting for a reset.',
    steps: ['show-gpu-users', 'wait-for-gpu', 'allow-gpu-sharing'],
    searchText: ['CUDA-capable device(s) is/are busy or unavailable', 'CUDA_ERROR_DEVICE_UNAVAILABLE'],
  },
  'gpu-occupied': {
    title: 'Another process is computing on the GPU',
    blame: 'capacity',
    meaning: 'Heavy tests would slow the running job or take its memory, so they were left out on this GPU.',
    steps: ['show-gpu-users', 'test-when-idle', 'force-test'],
    searchText: [],
  },
  'unsupported-gpu': {
    title: 'The GPU is too old to test',
    blame: 'environment',
    meaning:
      "The GPU's compute capability is below 5.0. The test kernels cannot run on it, and neither can " +
      'current frameworks.',
    steps: ['leave-gpu-out'],
    searchText: [],
  },
  'container-runtime-missing': {
    title: 'The container engine has no NVIDIA runtime',
    blame: 'environment',
    meaning:
      'The engine was asked for GPUs, but the NVIDIA Container Toolkit is not installed on the host or ' +
      'not registered with it.',
    steps: ['install-container-toolkit', 'register-container-runtime'],
    searchText: [
      'could not select device driver "" with capabilities: [[gpu]]',
      'unknown or invalid runtime name: nvidia',
    ],
  },
  'container-lost-gpu': {
    title: 'The container has lost access to its GPUs',
    blame: 'environment',
    meaning:
      'The device files are still there, but the container may no longer open them. With systemd cgroups, ' +
      '`systemctl daemon-reload` on the host does this to running containers.',
    steps: ['restart-container', 'prevent-lost-gpus', 'allow-container-cgroups'],
    searchText: ['Failed to initialize NVML: Unknown Error'],
  },
  'device-nodes-missing': {
    title: 'The NVIDIA device files are missing from /dev',
    blame: 'environment',
    meaning:
      'The kernel module is loaded, but the files through which programs reach it do not exist. The ' +
      'setuid helper nvidia-modprobe makes them on first use, unless it is absent or a sandbox stops it.',
    steps: [
      'create-device-files',
      'keep-device-files',
      'allow-devices-in-service',
      'update-wsl',
      'reboot-if-it-remains',
    ],
    searchText: ['/dev/nvidia0 does not exist', 'could not open the device file /dev/nvidiactl'],
  },
  'mig-unconfigured': {
    title: 'MIG is on, but the GPU has no instance',
    blame: 'environment',
    meaning:
      'In MIG mode CUDA can use only instances, never the whole GPU. The mode can outlast a reboot, and ' +
      'the instances do not.',
    steps: ['show-mig-profiles', 'create-mig-instance', 'turn-mig-off', 'use-linux-for-mig'],
    searchText: ['No MIG devices found'],
  },
  'gpu-unlisted': {
    title: 'A GPU on the PCI bus is not offered by the driver',
    blame: 'undetermined',
    meaning:
      'The GPU is installed, but CUDA does not list it. It may be kept for a virtual machine, excluded on ' +
      'purpose or withheld by a cgroup, or it may have failed to start.',
    steps: ['list-pci-gpus', 'read-kernel-log'],
    searchText: [],
  },
} satisfies Record<string, Problem>;
