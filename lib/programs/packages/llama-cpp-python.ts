import { under } from '../folders';
import { condaCudaBuild, condaPinned, sameAgain, stepsToSwap } from '../install-steps';
import { GGML_CUDA, GGML_VULKAN } from './llama-cpp';
import type { KnownPackage } from '../known-packages';

export default {
  name: 'llama-cpp-python',
  kind: 'python',
  module: 'llama_cpp',
  builds: under(['llama_cpp/lib', 'lib'], [...GGML_CUDA, 'libggml.so']),
  vulkanBuilds: under(['llama_cpp/lib', 'lib'], GGML_VULKAN),
  cpuFile: 'llama_cpp',
  loadedFirst: ['llama_cpp/lib'],
  install: ({ program, inspected: { name, version } }) => [
    'enable-llama-cuda-build',
    ...stepsToSwap(program, {
      pip: ['--no-cache-dir', ...sameAgain(name, version)],
      // In conda it is llama.cpp that comes with or without CUDA.
      conda: [condaPinned(name, version), condaCudaBuild('llama.cpp', null)],
    }),
  ],
} satisfies KnownPackage;
