// Causes between a working driver and this process: containers, cgroups and the files in /dev.
import { step, type FixStep } from '../../problems/steps';
import type { DeviceNode } from '../../model/facts/host';
import { describeFailure } from '../../model/outcome';
import { CUDA_ERROR } from '../../problems/driver/cuda-errors';
import { finding } from '../../problems/finding';
import type { CauseFinder, StartupFailure } from './failure';

const CONTROL = '/dev/nvidiactl';
const UVM = '/dev/nvidia-uvm';
const NVML_UNKNOWN = 999;

export const ASK_FOR_GPUS: FixStep[] = ['ask-scheduler-for-gpu', 'give-container-gpus'];

function gpuNodes({ nodes }: StartupFailure): DeviceNode[] {
  return nodes?.filter(({ path }) => /\d$/.test(path)) ?? [];
}

function nodeAt({ nodes }: StartupFailure, path: string): DeviceNode | undefined {
  return nodes?.find((node) => node.path === path);
}

/** The nodes whose refusal with this errno stops CUDA: a shared one, or every GPU's. */
function refusing(startup: StartupFailure, errno: string): DeviceNode[] {
  const gpus = gpuNodes(startup);
  const shared = [nodeAt(startup, CONTROL), nodeAt(startup, UVM)].filter((node) => node !== undefined);
  const allGpus = gpus.every(({ error }) => error !== null) ? gpus : [];
  return [...shared, ...allGpus].filter(({ error }) => error === errno);
}

function refusals(nodes: DeviceNode[]): string {
  const [first, ...others] = nodes;
  return `opening ${first?.path ?? ''}${others.length > 0 ? ` and ${others.length} more` : ''} gives ${first?.error ?? ''}`;
}

export const containerWithoutGpus: CauseFinder = (startup) => {
  const { place, env, pciGpus } = startup.host;
  if (!place.container || place.wsl || place.jetson || startup.nodes === null || gpuNodes(startup).length > 0)
    return null;
  return finding('no-device', {
    summary: `This ${place.container === 'kubernetes' ? 'pod' : 'container'} was started without GPUs`,
    evidence: [
      `/dev holds no GPU${pciGpus.length > 0 ? `, though the host has ${pciGpus.length}` : ''}`,
      ...(env.NVIDIA_VISIBLE_DEVICES === undefined
        ? []
        : [`NVIDIA_VISIBLE_DEVICES=${env.NVIDIA_VISIBLE_DEVICES}`]),
    ],
    steps: [...ASK_FOR_GPUS, place.gvisor ? 'enable-gvisor-gpus' : 'install-toolkit-if-refused'],
  });
};

/** Slurm leaves /dev as it is, denies access to the GPUs that the job did not ask for, and lists the others in a variable. */
export const jobWithoutGpus: CauseFinder = (startup) => {
  const { place, env } = startup.host;
  if (!place.slurm || env.SLURM_JOB_GPUS || env.SLURM_STEP_GPUS || nodeAt(startup, CONTROL)?.error)
    return null;
  const closed = refusing(startup, 'EPERM');
  if (closed.length === 0 && startup.facts.visibleDevices !== 'NoDevFiles') return null;
  return finding('no-device', {
    summary: 'This Slurm job was given no GPU',
    evidence: [
      closed.length > 0 ? refusals(closed) : 'CUDA_VISIBLE_DEVICES=NoDevFiles',
      'SLURM_JOB_GPUS is unset',
    ],
    steps: ['ask-scheduler-for-gpu'],
  });
};

export const containerLostGpus: CauseFinder = (startup) => {
  const { host, nvmlError } = startup;
  const closed = refusing(startup, 'EPERM');
  const nvmlLost = nvmlError?.code === NVML_UNKNOWN && gpuNodes(startup).length > 0;
  if (!host.place.container || (closed.length === 0 && !nvmlLost)) return null;
  return finding('container-lost-gpu', {
    evidence: [
      ...(nvmlError ? [describeFailure(nvmlError)] : []),
      closed.length > 0 ? refusals(closed) : 'the device files are still in /dev',
    ],
  });
};

/** EACCES comes from a file's mode, and EPERM from a device cgroup. */
export const nodesForbidden: CauseFinder = (startup) => {
  const byMode = refusing(startup, 'EACCES');
  const [first] = byMode;
  if (first) {
    const groupHelps = first.group !== 'root' && (parseInt(first.mode ?? '0', 8) & 0o060) === 0o060;
    return finding('device-permission', {
      evidence: [
        refusals(byMode),
        `${first.path} has mode ${first.mode ?? '?'} and group ${first.group ?? '?'}`,
      ],
      steps: [
        groupHelps ? step('join-named-group', { group: first.group ?? 'video' }) : 'open-device-files',
        'disable-selinux-label',
      ],
    });
  }
  const byCgroup = refusing(startup, 'EPERM');
  if (byCgroup.length === 0) return null;
  return finding('device-permission', {
    summary: 'A device cgroup keeps this process from the GPUs',
    evidence: [refusals(byCgroup)],
    steps: [...ASK_FOR_GPUS, 'list-devices-in-service'],
  });
};

export const nodesMissing: CauseFinder = (startup) => {
  const { host, nodes } = startup;
  if (nodes === null || host.moduleVersion === null || host.place.jetson) return null;
  const absent = [
    ...(nodeAt(startup, CONTROL) ? [] : [CONTROL]),
    ...(gpuNodes(startup).length > 0 ? [] : ['/dev/nvidia0']),
  ];
  if (absent.length === 0) return null;
  return finding('device-nodes-missing', {
    evidence: [
      `kernel module ${host.moduleVersion} is loaded`,
      ...absent.map((path) => `${path} does not exist`),
    ],
    steps: host.place.container
      ? ASK_FOR_GPUS
      : ['avoid-node', 'create-device-files', 'keep-device-files', 'allow-devices-in-service'],
  });
};

/** CUDA needs nvidia_uvm and NVML does not, which is why nvidia-smi shows nothing wrong. */
export const uvmUnusable: CauseFinder = (startup) => {
  const { host, error, nvmlSeesGpus } = startup;
  const node = nodeAt(startup, UVM);
  const absent = !node && nodeAt(startup, CONTROL) !== undefined;
  if (!startup.library || host.place.wsl || host.place.jetson) return null;
  if (error?.code !== CUDA_ERROR.UNKNOWN && !(startup.foundNothing && (absent || node?.error))) return null;
  const works = nvmlSeesGpus ? ['NVML works, so nvidia-smi will show nothing wrong'] : [];
  if (absent) {
    const loaded = host.startup?.uvmLoaded === true;
    return finding('cuda-init-unknown', {
      summary: loaded ? `${UVM} is missing` : 'The nvidia_uvm kernel module is not loaded',
      evidence: [`${UVM} does not exist`, ...works],
      steps: ['avoid-node', 'create-uvm-file', 'start-new-container'],
    });
  }
  return finding('cuda-init-unknown', {
    summary:
      node && nvmlSeesGpus
        ? 'CUDA cannot start: nvidia_uvm is probably broken, as after a suspend'
        : undefined,
    evidence: [...(node?.error ? [refusals([node])] : []), ...works],
    steps: ['avoid-node', 'reload-uvm', 'start-new-container', 'reboot-if-it-remains'],
  });
};
