import { describeWithSamples } from '../support/binaries';
import { copyOf, installed, withOldNvJitLink, withoutPackage } from './copies';
import { describeInstallation } from './verdicts';

const JAX = {
  name: 'jax',
  isPython: true,
  start: (root) => [`${root}/bin/python`, '-c', 'import jax; jax.devices()'],
  // Its plug-in loads each library and checks its version before it asks for a device.
  reachesDriver: ({ output }) => output.includes('cuInit(0) failed: CUDA_ERROR_NO_DEVICE'),
};

const CUPY = {
  name: 'cupy',
  loadsOnDemand: true,
  isPython: true,
  start: (root) => [
    `${root}/bin/python`,
    '-c',
    'import cupy; cupy.cuda.nvrtc.getVersion(); cupy.cuda.cublas.create; cupy.ones(1)',
  ],
  reachesDriver: ({ output }) => output.includes('cudaErrorNoDevice'),
};

describeWithSamples("conda's JAX and CuPy", () => {
  const whole = { title: 'as installed', works: true, make: () => installed('jax') };
  const without = (name) => ({
    title: `without ${name}`,
    works: false,
    make: () => withoutPackage(copyOf('jax'), name),
    mendedBy: new RegExp(`^${name} `),
  });
  const withoutSolver = { ...without('libcusolver'), works: true };
  const oldNvJitLink = {
    title: 'with an old nvJitLink in its environment',
    works: false,
    make: () => withOldNvJitLink(copyOf('jax')),
    mendedBy: /^libnvjitlink /,
  };
  for (const installation of [
    whole,
    withoutSolver,
    without('libcudnn'),
    without('libcublas-dev'),
    oldNvJitLink,
  ])
    describeInstallation(JAX, installation);
  for (const installation of [whole, without('cuda-nvrtc'), without('libcublas')])
    describeInstallation(CUPY, installation);
});
