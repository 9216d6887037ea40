import fs from 'node:fs';
import { describeWithSamples } from '../support/binaries';
import { scratchFolder } from '../support/scratch';
import { copyOf, installed } from './copies';
import { describeInstallation } from './verdicts';

const START = `import('node-llama-cpp').then(({ getLlama }) => getLlama({ gpu: 'cuda', build: 'never', skipDownload: true }))`;

const NODE_LLAMA_CPP = {
  name: 'node-llama-cpp',
  canBeTried: true,
  start: () => [process.execPath, '-e', START],
  // It says the same whether it lacks a library or a GPU, so only the loader's log tells them apart.
  reachesDriver: ({ started }) => started.includes('libggml-cuda.so'),
};

/** It comes without NVIDIA's libraries, and expects a toolkit on the library path. */
const toolkitOf = (names) => () => [
  scratchFolder(
    Object.fromEntries(names.map((name) => [name, { link: `${installed('llama-cuda')}/lib/${name}` }])),
  ),
];
const CUDA_12 = ['libcudart.so.12', 'libcublas.so.12', 'libcublasLt.so.12'];

function withoutCudaBuilds() {
  const project = copyOf('node-llama-cpp');
  // npm's record of the folder would still list them.
  for (const name of [
    '@node-llama-cpp/linux-x64-cuda',
    '@node-llama-cpp/linux-x64-cuda-ext',
    '.package-lock.json',
  ])
    fs.rmSync(`${project}/node_modules/${name}`, { recursive: true });
  return project;
}

describeWithSamples("npm's node-llama-cpp", () => {
  const make = () => installed('node-llama-cpp');
  for (const installation of [
    { title: 'with CUDA 12, through its fallback build', works: true, make, libraryPath: toolkitOf(CUDA_12) },
    { title: 'without cuBLAS', works: false, make, libraryPath: toolkitOf(['libcudart.so.12']) },
    {
      title: 'without its optional packages',
      works: false,
      make: withoutCudaBuilds,
      libraryPath: toolkitOf(CUDA_12),
      mendedBy: /^@node-llama-cpp\/linux-x64-cuda$/,
    },
  ])
    describeInstallation(NODE_LLAMA_CPP, installation);
});
