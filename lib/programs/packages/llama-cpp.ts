import { under } from '../folders';
import { stepsToSwapInConda } from '../install-steps';
import type { KnownPackage } from '../known-packages';

export const GGML_CUDA = ['libggml-cuda.so', 'ggml-cuda.dll'];
export const GGML_VULKAN = ['libggml-vulkan.so', 'ggml-vulkan.dll'];
/** Beside the executable as it is released, and where the distributions put them. */
const BACKEND_FOLDERS = ['.', '../lib', '../lib64', '../lib/ggml', '../lib/*-linux-gnu/ggml/backends*'];

export default {
  name: 'llama.cpp',
  kind: 'executable',
  matches: /^llama-(server|cli|bench)$/,
  builds: under(BACKEND_FOLDERS, GGML_CUDA),
  vulkanBuilds: under(BACKEND_FOLDERS, GGML_VULKAN),
  cpuFile: '.',
  loadedFirst: ['.'],
  fallsBackToCpu: true,
  install: (installation) => stepsToSwapInConda(installation, 'llama.cpp'),
} satisfies KnownPackage;
