import { compareVersions } from '../../model/units';
import { distributionsLike, fittingMajor, stepsToSwap } from '../install-steps';
import type { KnownPackage } from '../known-packages';

const RUNTIMES = /^nvidia-cuda-runtime(-cu\d+)?$/;

export default {
  name: 'cuda-runtime',
  kind: 'python',
  matches: RUNTIMES,
  related: /^nvidia-[\w-]+$/,
  module: 'nvidia',
  // NVIDIA's wheels come with the frameworks, whose own binaries tell more.
  onlyAlone: true,
  declared(python) {
    const [version] = distributionsLike({ python }, RUNTIMES)
      .flatMap((name) => /^\d\d\.\d+/.exec(python.packages[name] ?? '')?.[0] ?? [])
      .sort(compareVersions);
    return version ? { name: 'CUDA runtime', version, cuda: version } : null;
  },
  builds: [],
  install({ hardware, program }) {
    const major = fittingMajor(hardware, [13, 12, 11]);
    if (major === undefined) return null;
    return stepsToSwap(program, {
      remove: distributionsLike(program, RUNTIMES),
      pip: [major >= 13 ? `nvidia-cuda-runtime==${major}.*` : `nvidia-cuda-runtime-cu${major}`],
      conda: ['cuda-cudart', `cuda-version=${major}`],
    });
  },
} satisfies KnownPackage;
