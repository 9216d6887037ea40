import { under } from '../folders';
import { stepsToSwapInConda } from '../install-steps';
import { GGML_CUDA } from './llama-cpp';
import type { KnownPackage } from '../known-packages';

export default {
  name: 'ollama',
  kind: 'executable',
  builds: [
    ...under(['../lib/ollama/cuda_*', 'lib/ollama/cuda_*', '../lib/ollama'], GGML_CUDA),
    '../lib/ollama/runners/cuda_*/libggml_cuda*.so',
  ],
  cpuFile: '.',
  prefersOwnLibraries: true,
  fallsBackToCpu: true,
  install: (installation) => stepsToSwapInConda(installation, 'ollama'),
} satisfies KnownPackage;
