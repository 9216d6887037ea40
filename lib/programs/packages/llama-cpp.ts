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
  // Others, such as llama-quantize, have no use for a GPU.
  matches: /^llama-(server|cli|bench|batched-bench|completion|embedding|imatrix|mtmd-cli|perplexity|run)$/,
  builds: under(BACKEND_FOLDERS, GGML_CUDA),
  vulkanBuilds: under(BACKEND_FOLDERS, GGML_VULKAN),
  cpuFile: '.',
  loadedFirst: ['.'],
  fallsBackToCpu: true,
  install: (installation) => stepsToSwapInConda(installation, 'llama.cpp'),
} satisfies KnownPackage;
