import { under } from '../folders';
import { GGML_CUDA, GGML_VULKAN } from './llama-cpp';
import type { KnownPackage } from '../known-packages';

export default {
  name: 'node-llama-cpp',
  kind: 'node',
  module: 'dist/index.js',
  platformPackages: ['cuda', 'cuda-ext', 'vulkan'].flatMap((backend) =>
    ['linux', 'win'].map((system) => `@node-llama-cpp/${system}-x64-${backend}`),
  ),
  builds: under(['llama/localBuilds/*/Release', 'bins/*-cuda', 'bins/*-cuda/fallback'], GGML_CUDA),
  // Its Llama.js loads the fallback only when the build before it finds no device.
  takesFirstBuild: true,
  vulkanBuilds: under(['llama/localBuilds/*/Release', 'bins/*-vulkan'], GGML_VULKAN),
  cpuFile: '.',
  loadedFirst: ['bins/*-cuda'],
  fallsBackToCpu: true,
  trial: {
    // It can compute nothing without a model. Version 2 has no getLlama.
    compute: `const llama = await loaded.getLlama?.({ build: 'never', skipDownload: true, progressLogs: false });
if (llama && (!llama.gpu || (await llama.getGpuDeviceNames()).length === 0)) throw new Error('it found no GPU, and took the CPU');
backend = llama?.gpu;`,
  },
  install: ({ inspected }) => [
    ...(inspected.withoutCuda ? (['install-optional-packages'] as const) : []),
    'build-node-llama-cpp',
  ],
} satisfies KnownPackage;
