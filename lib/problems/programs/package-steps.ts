import type { StepTable } from '../../advice/step';

/** Steps that install or rebuild the user's own programs and packages. */
export const PACKAGE_STEPS = {
  'show-compute-capability': [
    { text: "see the GPU's compute capability", command: 'gpu-doctor --level passive --verbose' },
  ],
  'install-build-for-gpu': [{ text: 'install a build that includes that compute capability' }],
  'rebuild-for-gpu': [
    { text: 'rebuild extensions with it in TORCH_CUDA_ARCH_LIST', when: { programs: ['torch'] } },
    {
      text: 'if you compile the program yourself, add it to CMAKE_CUDA_ARCHITECTURES',
      when: { unlessPrograms: ['torch'] },
    },
  ],
  'install-build-for-driver': [
    { text: 'install a build or an image that was made for that CUDA version or an older one' },
  ],
  'compile-without-ptx': [
    {
      isAlternative: true,
      text: "compile the program for this GPU's own architecture, so that no PTX is needed",
    },
  ],
  'install-missing-library': [
    {
      text: "install the library's major version that the file name gives, or a build of the program for the version that you have",
    },
  ],
  'list-cuda-packages': [
    {
      text: 'see which CUDA packages are installed',
      command: 'python -m pip list',
      when: { programs: ['torch', 'tensorflow', 'jax'], pythonInstaller: ['pip'] },
    },
    {
      text: 'see which CUDA packages are installed',
      command: 'uv pip list',
      when: { programs: ['torch', 'tensorflow', 'jax'], pythonInstaller: ['uv'] },
    },
    {
      text: 'see which CUDA packages are installed',
      command: '{{conda}} list',
      when: { programs: ['torch', 'tensorflow', 'jax'], pythonInstaller: ['conda'] },
    },
  ],
  'install-cuda-build': [
    { text: 'replace the package with the CUDA build of the same version, in the same environment' },
  ],
  'upgrade-driver-on-error': [{ text: 'upgrade the driver only if you get one of those errors' }],
  'find-package-conflicts': [
    {
      text: 'look for packages that conflict',
      command: 'python -m pip check',
      when: { pythonInstaller: ['pip'] },
    },
    { text: 'look for packages that conflict', command: 'uv pip check', when: { pythonInstaller: ['uv'] } },
    {
      text: 'look for packages that were damaged or overwritten',
      command: 'conda doctor',
      when: { pythonInstaller: ['conda'], condaTool: ['conda'] },
    },
  ],
  'use-fresh-environment': [{ text: 'install the same versions again in a new environment' }],
  'install-build-for-cuda': [{ text: 'use a build for CUDA {{version}} or older' }],
} as const satisfies StepTable;
