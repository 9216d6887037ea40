import { hostname, userInfo } from 'node:os';
import type { HostFacts, Place } from '../model/facts/host';
import { exists, orNull, readText } from './files';

/** Reports get pasted in public, so no variable outside this list is ever recorded. */
export const RECORDED_VARIABLES = [
  'CUDA_VISIBLE_DEVICES',
  'CUDA_DEVICE_ORDER',
  'CUDA_HOME',
  'CUDA_LAUNCH_BLOCKING',
  'CUDA_MODULE_LOADING',
  'CUDA_DISABLE_JIT',
  'CUDA_DISABLE_PTX_JIT',
  'CUDA_FORCE_PTX_JIT',
  'CUDA_MPS_PIPE_DIRECTORY',
  'CUDA_MPS_ACTIVE_THREAD_PERCENTAGE',
  'NVIDIA_VISIBLE_DEVICES',
  'NVIDIA_DRIVER_CAPABILITIES',
  'LD_LIBRARY_PATH',
  'LD_PRELOAD',
  'SLURM_JOB_GPUS',
  'SLURM_STEP_GPUS',
  'VK_ICD_FILENAMES',
  'VK_DRIVER_FILES',
  'VK_ADD_DRIVER_FILES',
  'VK_LOADER_DRIVERS_SELECT',
  'VK_LOADER_DRIVERS_DISABLE',
  '__EGL_VENDOR_LIBRARY_FILENAMES',
  '__EGL_VENDOR_LIBRARY_DIRS',
];

/** Slurm sets the first. The others are the usual names for a pod's `spec.nodeName`. */
const NODE_NAME_VARIABLES = ['SLURMD_NODENAME', 'NODE_NAME', 'K8S_NODE_NAME', 'KUBERNETES_NODE_NAME'];

export function recordedEnvironment(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    RECORDED_VARIABLES.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])),
  );
}

export function nodeName(env: NodeJS.ProcessEnv): string {
  return NODE_NAME_VARIABLES.map((name) => env[name]?.trim()).find(Boolean) ?? hostname();
}

/** Containers often run under a number that has no account. */
function accountName(): string | null {
  return orNull(() => userInfo().username);
}

export function identity(env: NodeJS.ProcessEnv): HostFacts['identity'] {
  // The variables come first, because the account database may be a slow directory server.
  const user = env.SUDO_USER ?? env.USER ?? env.LOGNAME ?? env.USERNAME ?? accountName();
  return { hostname: hostname(), user, home: env.USERPROFILE ?? env.HOME ?? null };
}

async function containerKind(env: NodeJS.ProcessEnv): Promise<Place['container']> {
  if (env.KUBERNETES_SERVICE_HOST) return 'kubernetes';
  if (env.APPTAINER_CONTAINER ?? env.SINGULARITY_CONTAINER) return 'apptainer';
  // An image that enroot imported can still hold Docker's marker file.
  if (env.ENROOT_PID) return 'enroot';
  const [docker, podman, systemd] = await Promise.all(
    ['/.dockerenv', '/run/.containerenv', '/run/systemd/container'].map((path) => readText(path)),
  );
  if (podman !== null) return 'podman';
  if (docker !== null) return 'docker';
  // systemd counts WSL among the containers.
  return (systemd && systemd !== 'wsl') || env.container ? 'other' : null;
}

export async function readPlace(env: NodeJS.ProcessEnv): Promise<Place> {
  const [container, kernel, release, gpuDevice, tegraRelease, family] = await Promise.all([
    containerKind(env),
    readText('/proc/version').then((text) => text ?? ''),
    readText('/etc/os-release'),
    exists('/dev/dxg'),
    exists('/etc/nv_tegra_release'),
    readText('/sys/devices/soc0/family'),
  ]);
  // gVisor has long given one fixed build date, and now gives its name.
  const gvisor = /gvisor|Sun Jan 10 15:06:54 PST 2016/i.test(kernel);
  const wslKernel = /^Linux version \S*-(microsoft)/i.exec(kernel)?.[1];
  const field = (name: string) => new RegExp(`^${name}=["']?([\\w .-]*)`, 'm').exec(release ?? '')?.[1] ?? '';
  return {
    container: container ?? (gvisor ? 'other' : null),
    slurm: env.SLURM_JOB_ID !== undefined,
    // WSL 1 spells its kernel "Microsoft", and WSL 2 "microsoft".
    wsl: wslKernel || gpuDevice ? { version: wslKernel === 'Microsoft' ? 1 : 2, gpuDevice } : null,
    gvisor,
    jetson: tegraRelease || /^tegra/i.test(family ?? ''),
    distribution: `${field('ID')} ${field('ID_LIKE')}`.split(' ').filter(Boolean),
  };
}
