import { step } from '../../problems/steps';
import { distributionsLike, fittingMajor, oldestCudaIn, pinned, stepsToSwap } from '../install-steps';
import type { KnownPackage } from '../known-packages';

const DISTRIBUTIONS = /^cupy(-cuda\w+)?$/;

export default {
  name: 'cupy',
  kind: 'python',
  matches: DISTRIBUTIONS,
  overwritesItself: 'always',
  condaName: 'cupy-core',
  declared(python) {
    const cuda = oldestCudaIn(distributionsLike({ python }, DISTRIBUTIONS));
    return cuda ? { cuda } : null;
  },
  builds: ['cupy_backends/cuda/libs/cublas.*.so', 'cupy_backends/cuda/libs/cublas.*.pyd'],
  opens: ['nvrtc'],
  finds: ['wheels', 'toolkit'],
  compilesKernels: true,
  trial: {
    // The product makes it compile a kernel, as nearly every program does. A mean alone may use one that it ships.
    compute: 'mean = float((cupy.array([2, 4, 4, 6], "float32") * 0.5).mean())',
    env: { CUPY_CACHE_IN_MEMORY: '1' },
  },
  install({ hardware, program, inspected: { version } }) {
    const major = fittingMajor(hardware, [13, 12, 11]);
    if (major === undefined) return [step('build-from-source', { name: 'cupy' })];
    return stepsToSwap(program, {
      remove: distributionsLike(program, DISTRIBUTIONS),
      // Only CUDA 12 has a wheel of every recent release.
      pip: [pinned(`cupy-cuda${major}x`, major === 12 ? version : null)],
      conda: ['cupy', `cuda-version=${major}`],
    });
  },
} satisfies KnownPackage;
