// Where the user is, which decides what they can do about a problem.

/** Every value that each part of a situation can take. */
export const SITUATION_VALUES = {
  os: ['linux', 'wsl', 'windows'],
  /** The family of the Linux distribution, which also decides the system's package manager. */
  distribution: ['ubuntu', 'debian', 'fedora', 'suse', 'arch', 'nixos', 'jetson', 'other'],
  container: ['none', 'docker', 'podman', 'kubernetes', 'apptainer', 'enroot', 'other'],
  /** How NVIDIA's container toolkit passes GPUs in. CDI ignores the NVIDIA_* variables that the hook reads. */
  gpuInjection: ['hook', 'cdi'],
  scheduler: ['none', 'slurm'],
  /** Whether the GPU is a card in a slot, soldered into a laptop, or in an enclosure on a cable. */
  mounting: ['slot', 'laptop', 'enclosure'],
  pythonInstaller: ['pip', 'uv', 'conda', 'pixi'],
  /** The command that stands for conda. */
  condaTool: ['conda', 'mamba', 'micromamba'],
  nodeInstaller: ['npm', 'pnpm', 'yarn'],
} as const;

export type Aspect = keyof typeof SITUATION_VALUES;
export type AspectValues = { [Name in Aspect]: readonly (typeof SITUATION_VALUES)[Name][number][] };

export const PROGRAMS = [
  'torch',
  'tensorflow',
  'jax',
  'vllm',
  'comfyui',
  'ollama',
  'llama.cpp',
  'node',
  'ffmpeg',
] as const;
export type Program = (typeof PROGRAMS)[number];

/** Each aspect lists the values that it may have: one where it is known, and several where it is not. */
export interface Situation extends AspectValues {
  /** The programs that are known to be in use. Several can be at once, as vLLM runs on torch. */
  programs: readonly Program[];
  /** The scheduler's name for this node, where it is known. */
  node: string | null;
}

/** What is assumed where there is no sign of anything else. */
export const USUAL_SITUATION: Situation = {
  os: ['linux'],
  distribution: ['other'],
  container: ['none', 'docker'],
  gpuInjection: ['hook'],
  scheduler: ['none'],
  mounting: ['slot'],
  pythonInstaller: ['pip'],
  condaTool: ['conda'],
  nodeInstaller: ['npm'],
  programs: [],
  node: null,
};

/** Where a step applies. An aspect that is left out does not matter. */
export interface Conditions extends Partial<AspectValues> {
  /** One of these programs must be in use. */
  programs?: readonly Program[];
  /** None of these programs may be in use. */
  unlessPrograms?: readonly Program[];
}

export const ANY_CONTAINER = SITUATION_VALUES.container.filter((engine) => engine !== 'none');
/** The engines that get their GPUs from NVIDIA's container toolkit. */
export const TOOLKIT_CONTAINERS = ['docker', 'podman', 'kubernetes'] as const;
export const LINUX_OR_WSL = ['linux', 'wsl'] as const;
/** Under WSL the driver is the one in Windows. */
export const WINDOWS_DRIVER = ['wsl', 'windows'] as const;
