import { describeWithSamples } from '../support/binaries';
import { copyOf, installed, withoutPackage } from './copies';
import { describeInstallation } from './verdicts';

const LLAMA_CPP = {
  name: 'llama.cpp',
  start: (root) => [`${root}/bin/llama-cli`, '--list-devices'],
  reachesDriver: ({ output }) => output.includes('no CUDA-capable device is detected'),
};

describeWithSamples("conda's llama.cpp, in an environment with no Python", () => {
  for (const installation of [
    { title: 'as installed', works: true, make: () => installed('llama-cuda') },
    {
      title: 'without cuBLAS',
      works: false,
      make: () => withoutPackage(copyOf('llama-cuda'), 'libcublas'),
      mendedBy: /^libcublas /,
    },
    {
      title: 'without the CUDA runtime',
      works: false,
      make: () => withoutPackage(copyOf('llama-cuda'), 'cuda-cudart'),
      mendedBy: /^cuda-cudart /,
    },
    {
      title: 'built for the CPU',
      works: false,
      make: () => installed('llama-cpu'),
      mendedBy: /^llama\.cpp cuda12/,
    },
  ])
    describeInstallation(LLAMA_CPP, installation);
});
